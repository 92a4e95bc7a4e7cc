#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int n = 256, wrong = 0;
    int *queue = malloc(n * sizeof *queue);
    for (int i = 0; i < n; i++)
        queue[i] = i;
#pragma acc enter data copyin(queue[0:n])
#pragma acc parallel loop present(queue[0:n])
    for (int i = 0; i < n; i++)
        queue[i] *= 2;

#pragma acc update self(queue[0:n])
    queue = realloc(queue, 2 * n * sizeof *queue); // expect: freed-while-mapped
    for (int i = n; i < 2 * n; i++)
        queue[i] = 2 * i;
    n *= 2;

#pragma acc parallel loop present(queue[0:n])
    for (int i = 0; i < n; i++)
        queue[i] += 1;
#pragma acc exit data copyout(queue[0:n])

    for (int i = 0; i < n; i++)
        wrong += queue[i] != 2 * i + 1;
    printf("%d mismatches\n", wrong);
    free(queue);
    return wrong != 0;
}
