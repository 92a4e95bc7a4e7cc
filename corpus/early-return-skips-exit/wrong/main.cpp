#include <cstdio>
#include <vector>

static bool normalise(double *x, int n)
{
    double sum = 0.0;
#pragma acc enter data copyin(x[0:n])
#pragma acc parallel loop present(x[0:n]) reduction(+:sum)
    for (int i = 0; i < n; ++i)
        sum += x[i];
    if (sum == 0.0) {
        return false; // expect: mapping-leak
    }
#pragma acc parallel loop present(x[0:n])
    for (int i = 0; i < n; ++i)
        x[i] /= sum;
#pragma acc exit data copyout(x[0:n])
    return true;
}

int main()
{
    std::vector<double> share(256, 0.0);
    bool first = normalise(share.data(), 256);
    for (double &s : share)
        s = 2.0;
    bool second = normalise(share.data(), 256);
    std::printf("share %g\n", share[0]);
    return first || !second || share[0] != 1.0 / 256;
}
