#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int n = 5000;
    double sum = 0.0;
    double *price = malloc(n * sizeof *price);
    if (!price)
        return 2;
    for (int i = 0; i < n; i++)
        price[i] = 2.5;

#pragma acc parallel loop copyin(price[n]) reduction(+:sum) // expect: element-not-section
    for (int i = 0; i < n; i++)
        sum += price[i];

    printf("sum %.1f\n", sum);
    free(price);
    return sum != 12500.0;
}
