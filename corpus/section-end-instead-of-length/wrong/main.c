#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int n = 400000, wrong = 0;
    int first = 300000, last = 400000;
    float *trace = malloc(n * sizeof *trace);
    for (int i = 0; i < n; i++)
        trace[i] = 8.0f;

#pragma acc parallel loop copy(trace[first:last]) // expect: section-out-of-bounds
    for (int i = first; i < last; i++)
        trace[i] *= 0.5f;

    for (int i = 0; i < n; i++)
        wrong += trace[i] != (i < first ? 8.0f : 4.0f);
    printf("%d mismatches\n", wrong);
    free(trace);
    return wrong != 0;
}
