#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int nodes;
    double *strain;
} Rod;

int main(void)
{
    int n = 900, wrong = 0;
    Rod rod = {n, NULL};
    rod.strain = malloc(n * sizeof(double));
    for (int i = 0; i < n; i++)
        rod.strain[i] = i;

#pragma acc enter data copyin(rod.strain[0:n]) // expect: attach-order
#pragma acc enter data copyin(rod)

#pragma acc parallel loop present(rod)
    for (int i = 0; i < n; i++)
        rod.strain[i] += rod.nodes;

#pragma acc exit data copyout(rod.strain[0:n])
#pragma acc exit data delete(rod)

    for (int i = 0; i < n; i++)
        wrong += rod.strain[i] != i + n;
    printf("%d mismatches\n", wrong);
    free(rod.strain);
    return wrong != 0;
}
