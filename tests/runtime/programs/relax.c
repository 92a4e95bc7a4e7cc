#include <stdlib.h>

#define N 1000

struct params { double weight[100]; };

int main(void)
{
    struct params params;
    double *u = malloc(N * sizeof *u), *next = malloc(N * sizeof *next), *source = malloc(N * sizeof *source);
    double low[16], high[16], sum = 0;
    for (int i = 0; i < N; i++) u[i] = source[i] = 1;
    for (int i = 0; i < 100; i++) params.weight[i] = 0.5;
    for (int i = 0; i < 16; i++) low[i] = high[i] = 0;
#pragma acc data copy(u[0:N]) copyin(source[0:N], low, high) create(next[0:N])
    {
        for (int step = 0; step < 3; step++) {
#pragma acc parallel loop present(u[0:N], next[0:N], source[0:N])
            for (int i = 0; i < N; i++) next[i] = params.weight[i % 100] * (u[i] + source[i]) + low[0] + high[0];
#pragma acc parallel loop present(u[0:N], next[0:N])
            for (int i = 0; i < N; i++) u[i] = next[i];
        }
#pragma acc parallel loop present(u[0:N]) reduction(+:sum)
        for (int i = 0; i < N; i++) sum += u[i];
        if (sum < 0) {
#pragma acc update self(u[0:N])
        }
    }
    return !(sum == N && u[N - 1] == 1);
}
