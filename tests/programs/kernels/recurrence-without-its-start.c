void running_sum(double *c) {
#pragma acc serial copyout(c[0:100]) /* expect: uninitialized-device-read */
    for (int i = 1; i < 100; i++)
        c[i] = c[i - 1] + 1;
}
