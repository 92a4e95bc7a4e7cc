#include <cstdio>
#include <vector>

static void scale_on_device(double *values, int n, double factor)
{
#pragma acc parallel loop deviceptr(values) // expect: wrong-address-space
    for (int i = 0; i < n; ++i)
        values[i] *= factor;
}

int main()
{
    int n = 1200, wrong = 0;
    std::vector<double> store(n, 3.0);
    double *flux = store.data();

#pragma acc data copy(flux[0:n])
    {
        scale_on_device(flux, n, 4.0);
    }

    for (double v : store)
        wrong += v != 12.0;
    std::printf("%d mismatches\n", wrong);
    return wrong != 0;
}
