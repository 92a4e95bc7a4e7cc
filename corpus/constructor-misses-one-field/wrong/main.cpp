#include <cstdio>

struct Plume {
    int n;
    float *gas;
    float *soot;

    explicit Plume(int count) : n(count), gas(new float[count]()), soot(new float[count]())
    {
#pragma acc enter data copyin(this[0:1])
#pragma acc enter data copyin(gas[0:n])
    }
    ~Plume()
    {
#pragma acc exit data delete(gas[0:n])
#pragma acc exit data delete(this[0:1])
        delete[] gas;
        delete[] soot;
    }
    float burn()
    {
        float *g = gas, *s = soot;
        int count = n;
        float sum = 0.0f;
#pragma acc parallel loop present(g[0:count], s[0:count]) reduction(+:sum) // expect: not-present
        for (int i = 0; i < count; ++i) {
            g[i] += 2.0f;
            s[i] += 0.5f * g[i];
            sum += s[i];
        }
        return sum;
    }
};

int main()
{
    Plume plume(256);
    float sum = plume.burn();
    std::printf("soot %.1f\n", sum);
    return sum != 256.0f;
}
