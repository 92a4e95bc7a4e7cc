void add(double *a, double *b, int n) {
#pragma acc parallel loop present(a[0:n]) /* expect: malformed-directive */
#pragma acc parallel loop present(a[0:n], b[0:n])
    for (int i = 0; i < n; i++)
        a[i] += 1;
}
