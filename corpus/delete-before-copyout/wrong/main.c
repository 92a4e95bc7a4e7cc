#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int n = 3000, wrong = 0;
    int *hits = malloc(n * sizeof *hits);
    int *score = calloc(n, sizeof *score);
    for (int i = 0; i < n; i++)
        hits[i] = i % 13;

#pragma acc enter data copyin(hits[0:n]) create(score[0:n])
#pragma acc parallel loop present(hits[0:n], score[0:n])
    for (int i = 0; i < n; i++)
        score[i] = 5 * hits[i] + 2;
#pragma acc exit data delete(hits[0:n], score[0:n]) // expect: stale-host-read
#pragma acc exit data copyout(score[0:n])

    for (int i = 0; i < n; i++)
        wrong += score[i] != 5 * (i % 13) + 2;
    printf("%d mismatches\n", wrong);
    free(hits);
    free(score);
    return wrong != 0;
}
