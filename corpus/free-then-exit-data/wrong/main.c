#include <stdio.h>
#include <stdlib.h>

#define DIRECTIVE(text) _Pragma(#text)
#define RELEASE(p, count) \
    do { \
        free(p); \
        p = NULL; \
        DIRECTIVE(acc exit data delete(p[0:count])) \
    } while (0)

static long batch_sum(int n, int value)
{
    long sum = 0;
    int *work = malloc(n * sizeof *work);
    for (int i = 0; i < n; i++)
        work[i] = value;
#pragma acc enter data copyin(work[0:n])
#pragma acc parallel loop present(work[0:n]) reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum += work[i];
    RELEASE(work, n); // expect: freed-while-mapped
    return sum;
}

int main(void)
{
    int wrong = 0;
    for (int batch = 1; batch <= 4; batch++)
        wrong += batch_sum(200, batch) != 200L * batch;
    printf("%d wrong batches\n", wrong);
    return wrong != 0;
}
