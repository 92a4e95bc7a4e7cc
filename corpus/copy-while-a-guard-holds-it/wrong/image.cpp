#include <algorithm>
#include "image.hpp"

int image::brighten(int *pixels, int n, int amount)
{
#pragma acc parallel loop copy(pixels[0:n])
    for (int i = 0; i < n; ++i)
        pixels[i] += amount;

    int peak = 0;
    for (int i = 0; i < n; ++i)
        peak = std::max(peak, pixels[i]); // expect: stale-host-read
    return peak;
}
