#include <cstdio>
#include <vector>

int main()
{
    int n = 2000, wrong = 0;
    double taps[3] = {0.25, 0.5, 0.25};
    std::vector<double> source(n + 2, 8.0), target(n);
    const double *in = source.data();
    double *out = target.data();

#pragma acc parallel loop copyin(in[0:n + 2]) copyout(out[0:n]) private(taps) // expect: uninitialized-private
    for (int i = 0; i < n; ++i)
        out[i] = taps[0] * in[i] + taps[1] * in[i + 1] + taps[2] * in[i + 2];

    for (double v : target)
        wrong += v != 8.0;
    std::printf("%d mismatches\n", wrong);
    return wrong != 0;
}
