#include <openacc.h>
#include <stdio.h>

int main(void)
{
    int n = 1000;
    double sum = 0.0;
    double *ramp = acc_malloc(n * sizeof(double));
    if (!ramp)
        return 2;

#pragma acc parallel loop present(ramp[0:n]) // expect: wrong-address-space
    for (int i = 0; i < n; i++)
        ramp[i] = i + 1;

#pragma acc parallel loop deviceptr(ramp) reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum += ramp[i];

    acc_free(ramp);
    printf("sum %.1f\n", sum);
    return sum != 500500.0;
}
