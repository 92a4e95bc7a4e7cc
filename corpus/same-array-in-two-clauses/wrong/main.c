#include <stdio.h>
#include <stdlib.h>

static void restock(int *stock, int items, int delivery)
{
#pragma acc parallel loop copyout(stock[0:items]) copyin(stock[0:items]) // expect: conflicting-clauses
    for (int i = 0; i < items; i++)
        stock[i] += delivery;
}

int main(void)
{
    int items = 512, wrong = 0;
    int *shelf = malloc(items * sizeof *shelf);
    for (int i = 0; i < items; i++)
        shelf[i] = 3 * i + 1;
    restock(shelf, items, 40);
    for (int i = 0; i < items; i++)
        wrong += shelf[i] != 3 * i + 41;
    printf("%d mismatches\n", wrong);
    free(shelf);
    return wrong != 0;
}
