#include <openacc.h>
#include <cstdio>
#include <vector>

static double run_trial(int n, double value)
{
    std::vector<double> store(n, value);
    double *weights = store.data();
    acc_copyin(weights, n * sizeof(double));

    double sum = 0.0;
#pragma acc parallel loop present(weights[0:n]) reduction(+:sum)
    for (int i = 0; i < n; ++i)
        sum += weights[i];

    return sum;
} // expect: freed-while-mapped

int main()
{
    int wrong = 0;
    for (int trial = 1; trial <= 4; ++trial)
        wrong += run_trial(500 * trial, trial) != 500.0 * trial * trial;
    std::printf("%d wrong trials\n", wrong);
    return wrong != 0;
}
