#include "step.h"

/* This `swap` is the project's, and exchanges no pointers. */
int main(void) {
    double old[99] = {0}, fresh[99];
    double *a = old, *b = fresh;
#pragma acc data copyin(a[0:99]) create(b[0:99])
    for (int round = 0; round < 100; round++) {
#pragma acc parallel loop present(a[0:99], b[0:99])
        for (int i = 1; i < 98; i++)
            b[i] = a[i - 1] + a[i + 1];
        swap(a, b);
    }
}
