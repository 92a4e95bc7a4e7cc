#include <openacc.h>
#include <cstdio>

int main()
{
    int bands = 8, width = 128;
    float **band = new float *[bands];
    for (int b = 0; b < bands; ++b) {
        band[b] = new float[width];
        for (int x = 0; x < width; ++x)
            band[b][x] = b;
    }

#pragma acc enter data copyin(band[0:bands])
    float sum = 0.0f;
#pragma acc parallel loop collapse(2) present(band[0:bands]) reduction(+:sum)
    for (int b = 0; b < bands; ++b)
        for (int x = 0; x < width; ++x)
            sum += band[b][x]; // expect: shallow-copy
#pragma acc exit data delete(band[0:bands])

    for (int b = 0; b < bands; ++b)
        delete[] band[b];
    delete[] band;
    std::printf("sum %.1f\n", sum);
    return sum != 28.0f * width;
}
