#include <stdlib.h>

static void norms(float **points, int count, int dims, float *norm)
{
#pragma acc parallel loop copyin(points[count][dims]) copyout(norm[0:count]) // expect: element-not-section
    for (int p = 0; p < count; p++) {
        float sum = 0;
        for (int d = 0; d < dims; d++)
            sum += points[p][d] * points[p][d];
        norm[p] = sum;
    }
}

int main(void)
{
    int count = 1000, dims = 20;
    float **points = malloc(count * sizeof *points);
    float *norm = malloc(count * sizeof *norm);
    for (int p = 0; p < count; p++) {
        points[p] = malloc(dims * sizeof **points);
        for (int d = 0; d < dims; d++)
            points[p][d] = 1;
    }
    norms(points, count, dims, norm);
    return norm[count - 1] != dims;
}
