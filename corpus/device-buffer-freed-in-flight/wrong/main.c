#include <openacc.h>

int main(void)
{
    enum { N = 4096 };
    static float area[N];
    float *vertex = acc_malloc(N * sizeof *vertex);

#pragma acc parallel loop deviceptr(vertex)
    for (int i = 0; i < N; i++)
        vertex[i] = i;

#pragma acc data copyout(area)
    {
#pragma acc parallel loop deviceptr(vertex) async(1)
        for (int i = 0; i < N; i++)
            area[i] = 0.5f * vertex[i];
        acc_free(vertex); // expect: device-use-after-free
#pragma acc wait(1)
    }
    return area[10] != 5;
}
