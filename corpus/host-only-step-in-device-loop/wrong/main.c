#include <stdio.h>
#include <stdlib.h>

static void close_ends(double *depth, int n)
{
    depth[0] = depth[1];
    depth[n - 1] = depth[n - 2];
}

int main(void)
{
    int n = 640, wrong = 0;
    double *depth = calloc(n, sizeof *depth);

#pragma acc data copy(depth[0:n]) // expect: host-values-overwritten
    for (int step = 0; step < 10; step++) {
#pragma acc parallel loop present(depth[0:n])
        for (int i = 1; i < n - 1; i++)
            depth[i] += 0.5;
        close_ends(depth, n); // expect: stale-host-read
    }

    for (int i = 0; i < n; i++)
        wrong += depth[i] != 5.0;
    printf("%d mismatches\n", wrong);
    free(depth);
    return wrong != 0;
}
