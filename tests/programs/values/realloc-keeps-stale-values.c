#include <stdlib.h>

double grow(void) {
    double *x = calloc(100, sizeof *x);
#pragma acc parallel loop copyin(x[0:100]) /* expect: stale-host-read */
    for (int i = 0; i < 100; i++)
        x[i] = i;
    x = realloc(x, 200 * sizeof *x);
    return x[5];
}
