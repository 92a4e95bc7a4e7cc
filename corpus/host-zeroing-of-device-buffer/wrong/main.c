#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
    int n = 1500, wrong = 0;
    double *tally = calloc(n, sizeof *tally);

#pragma acc data copyin(tally[0:n])
    for (int round = 1; round <= 3; round++) {
        memset(tally, 0, n * sizeof *tally);
#pragma acc parallel loop present(tally[0:n])
        for (int i = 0; i < n; i++)
            tally[i] += round * i; // expect: stale-device-read
#pragma acc update self(tally[0:n])
        for (int i = 0; i < n; i++)
            wrong += tally[i] != round * i;
    }

    printf("%d mismatches\n", wrong);
    free(tally);
    return wrong != 0;
}
