/* CAPS and OpenARC number the dimensions of parallelism. */
void fill(double *a, int n) {
#pragma acc parallel copyout(a[0:n]) num_gangs[0](n / 8)
    {
#pragma acc loop gang[0] worker[0]
        for (int i = 0; i < n; i++)
            a[i] = i;
    }
}
