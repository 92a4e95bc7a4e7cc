#include "step.h"

void swap(double *a, double *b) {
#pragma acc parallel loop present(a[0:99], b[0:99])
    for (int i = 1; i < 98; i++)
        a[i] = b[i];
}
