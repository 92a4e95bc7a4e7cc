double volume(void) {
    double size[99] = {0}, total = 0;
#pragma acc data copyin(size) /* expect: stale-host-read */
    {
#pragma acc parallel loop
        for (int i = 0; i < 99; i++)
            size[i] = i;
#pragma acc parallel loop reduction(+:total)
        for (int i = 0; i < 99; i++)
            total += size[i];
    }
#pragma acc parallel loop copyin(size) reduction(+:total)
    for (int i = 0; i < 99; i++)
        total += size[i];
    return total;
}
