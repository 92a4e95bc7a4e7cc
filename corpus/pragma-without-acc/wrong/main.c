#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int n = 2000, wrong = 0;
    float *volt = malloc(n * sizeof *volt);
    for (int i = 0; i < n; i++)
        volt[i] = i;

#pragma acc data copy(volt[0:n])
    {
#pragma parallel loop present(volt[0:n]) // expect: ignored-directive
        for (int i = 0; i < n; i++)
            volt[i] += 12.0f;
    }

    for (int i = 0; i < n; i++)
        wrong += volt[i] != i + 12.0f;
    printf("%d mismatches\n", wrong);
    free(volt);
    return wrong != 0;
}
