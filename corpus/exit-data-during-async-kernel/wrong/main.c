#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int n = 1 << 20, wrong = 0;
    double *wave = malloc(n * sizeof *wave);
    for (int i = 0; i < n; i++)
        wave[i] = i % 100;

#pragma acc enter data copyin(wave[0:n])
    for (int pass = 0; pass < 50; pass++) {
#pragma acc parallel loop present(wave[0:n]) async(3)
        for (int i = 0; i < n; i++)
            wave[i] += 0.5;
    }
#pragma acc exit data copyout(wave[0:n]) // expect: missing-wait

    for (int i = 0; i < n; i++)
        wrong += wave[i] != i % 100 + 25.0;
    printf("%d mismatches\n", wrong);
    free(wave);
    return wrong != 0;
}
