#include <stdio.h>
#include <stdlib.h>

struct tank {
    double inflow;
    double *fill;
};

int main(void)
{
    int n = 700, wrong = 0;
    struct tank tank = {0.0, NULL};
    tank.fill = calloc(n, sizeof(double));
#pragma acc enter data copyin(tank)
#pragma acc enter data copyin(tank.fill[0:n])

    for (int hour = 1; hour <= 4; hour++) {
        tank.inflow = hour;
#pragma acc update device(tank) // expect: clobbered-device-pointer
#pragma acc parallel loop present(tank)
        for (int i = 0; i < n; i++)
            tank.fill[i] += tank.inflow;
    }

#pragma acc exit data copyout(tank.fill[0:n])
#pragma acc exit data delete(tank)
    for (int i = 0; i < n; i++)
        wrong += tank.fill[i] != 10.0;
    printf("%d mismatches\n", wrong);
    free(tank.fill);
    return wrong != 0;
}
