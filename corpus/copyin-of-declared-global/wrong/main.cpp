#include <cstdio>
#include <vector>

double ambient = 0.0;
#pragma acc declare create(ambient)

#pragma acc routine seq
static double excess(double reading)
{
    return reading - ambient;
}

int main()
{
    int n = 600, wrong = 0;
    std::vector<double> store(n, 50.0);
    double *reading = store.data();
    ambient = 21.5;

#pragma acc data copyin(ambient) copy(reading[0:n])
    {
#pragma acc parallel loop present(reading[0:n])
        for (int i = 0; i < n; ++i)
            reading[i] = excess(reading[i]); // expect: stale-device-read
    }

    for (double r : store)
        wrong += r != 28.5;
    std::printf("%d mismatches\n", wrong);
    return wrong != 0;
}
