double running_sum(void) {
    double c[100] = {1};
#pragma acc serial copyout(c) /* expect: uninitialized-device-read */
    for (int i = 1; i < 100; i++)
        c[i] = c[i - 1] + 1;
    return c[99];
}
