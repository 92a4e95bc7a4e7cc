#include <cstdio>
#include <vector>

template <typename T>
T inner(const T *x, const T *y, int n, int queue)
{
    T sum = 0;
#pragma acc parallel loop present(x[0:n], y[0:n]) reduction(+:sum) async(queue)
    for (int i = 0; i < n; ++i)
        sum += x[i] * y[i];
    return sum; // expect: missing-wait
}

int main()
{
    int n = 1 << 20;
    std::vector<double> left(n, 2.0), right(n, 0.25);
    double *x = left.data(), *y = right.data();
    double result;
#pragma acc data copyin(x[0:n], y[0:n])
    {
        result = inner(x, y, n, 1);
#pragma acc wait
    }
    std::printf("result %.1f\n", result);
    return result != 0.5 * n;
}
