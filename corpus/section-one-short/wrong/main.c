#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int cells = 1000, wrong = 0;
    double width = 0.25;
    double *edge = calloc(cells + 1, sizeof *edge);
    if (!edge)
        return 2;

#pragma acc parallel loop copyout(edge[0:cells]) // expect: section-too-small
    for (int k = 0; k <= cells; k++)
        edge[k] = 1.0 + k * width;

    for (int k = 0; k < cells; k++)
        wrong += edge[k + 1] - edge[k] != width;
    printf("%d uneven cells\n", wrong);
    free(edge);
    return wrong != 0;
}
