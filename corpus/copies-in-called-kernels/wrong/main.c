#include <stdio.h>
#include <stdlib.h>

static void smooth(const double *from, double *to, int n)
{
#pragma acc parallel loop copyin(from[0:n]) copyout(to[0:n]) // expect: transfer-in-loop, transfer-in-loop
    for (int i = 0; i < n; i++)
        to[i] = 0.5 * (from[(i + n - 1) % n] + from[(i + 1) % n]);
}

int main(void)
{
    int n = 1 << 16, wrong = 0;
    double *heat = malloc(n * sizeof *heat);
    double *next = malloc(n * sizeof *next);
    for (int i = 0; i < n; i++)
        heat[i] = i % 2;

    for (int step = 0; step < 200; step++) {
        smooth(heat, next, n);
        smooth(next, heat, n);
    }

    for (int i = 0; i < n; i++)
        wrong += heat[i] != i % 2;
    printf("%d mismatches\n", wrong);
    free(heat);
    free(next);
    return wrong != 0;
}
