#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int n = 2048, wrong = 0;
    float *level = malloc(n * sizeof *level);
    for (int i = 0; i < n; i++)
        level[i] = i;

#pragma acc enter data copyin(level[0:n])
    acc_create(level, n * sizeof *level);

#pragma acc parallel loop present(level[0:n])
    for (int i = 0; i < n; i++)
        level[i] = 2.0f * level[i] + 1.0f;

#pragma acc exit data copyout(level[0:n])
#pragma acc exit data delete(level[0:n])

    for (int i = 0; i < n; i++)
        wrong += level[i] != 2.0f * i + 1.0f; // expect: stale-host-read
    printf("%d mismatches\n", wrong);
    free(level);
    return wrong != 0;
}
