#include <cstdio>
#include <vector>

int main()
{
    int n = 1 << 20, wrong = 0;
    std::vector<unsigned char> source(3 * n, 90), target(n);
    unsigned char *rgb = source.data();
    unsigned char *mono = target.data();

#pragma acc enter data copyin(rgb[0:3 * n]) create(mono[0:n])
#pragma acc update device(rgb[0:3 * n]) // expect: redundant-transfer
#pragma acc parallel loop present(rgb[0:3 * n], mono[0:n])
    for (int p = 0; p < n; ++p)
        mono[p] = (rgb[3 * p] + rgb[3 * p + 1] + rgb[3 * p + 2]) / 3;
#pragma acc exit data copyout(mono[0:n], rgb[0:3 * n]) // expect: redundant-transfer

    for (unsigned char v : target)
        wrong += v != 90;
    std::printf("%d mismatches\n", wrong);
    return wrong != 0;
}
