#include <cstdio>

struct Surface {
    double radius;
};
struct Lens : Surface {
    double coating[16];
};

int main()
{
    Lens *lens = new Lens();
    lens->radius = 2.0;
    for (int k = 0; k < 16; ++k)
        lens->coating[k] = k;

    Surface *shape = lens;
#pragma acc enter data copyin(shape[0:1])
    double sum = 0.0;
#pragma acc parallel loop present(lens[0:1]) reduction(+:sum) // expect: partially-present
    for (int k = 0; k < 16; ++k)
        sum += lens->radius * lens->coating[k];
#pragma acc exit data delete(shape[0:1])

    delete lens;
    std::printf("sum %.1f\n", sum);
    return sum != 240.0;
}
