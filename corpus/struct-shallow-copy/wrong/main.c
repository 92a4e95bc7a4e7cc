#include <stdio.h>
#include <stdlib.h>

struct detector {
    int channels;
    double gain;
    double *signal;
};

int main(void)
{
    int n = 1024, wrong = 0;
    struct detector det = {n, 4.0, NULL};
    det.signal = malloc(n * sizeof(double));
    for (int c = 0; c < n; c++)
        det.signal[c] = c;

#pragma acc data copyin(det)
    {
#pragma acc parallel loop present(det)
        for (int c = 0; c < n; c++)
            det.signal[c] *= det.gain; // expect: shallow-copy
    }

    for (int c = 0; c < n; c++)
        wrong += det.signal[c] != 4.0 * c;
    printf("%d mismatches\n", wrong);
    free(det.signal);
    return wrong != 0;
}
