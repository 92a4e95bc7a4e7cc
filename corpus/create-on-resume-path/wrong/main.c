#include <stdio.h>
#include <stdlib.h>

static int simulate(int resume, int n)
{
    int wrong = 0;
    double *mass = calloc(n, sizeof *mass);
    if (resume)
        for (int i = 0; i < n; i++)
            mass[i] = 7.0;

#pragma acc enter data create(mass[0:n]) // expect: uninitialized-device-read
    if (!resume) {
#pragma acc parallel loop present(mass[0:n])
        for (int i = 0; i < n; i++)
            mass[i] = 1.0;
    }
#pragma acc parallel loop present(mass[0:n])
    for (int i = 0; i < n; i++)
        mass[i] *= 1.5;
#pragma acc exit data copyout(mass[0:n])

    for (int i = 0; i < n; i++)
        wrong += mass[i] != (resume ? 10.5 : 1.5);
    free(mass);
    return wrong;
}

int main(void)
{
    int wrong = simulate(0, 2000) + simulate(1, 2000);
    printf("%d mismatches\n", wrong);
    return wrong != 0;
}
