#include "model.h"

void relax(double *v, int n)
{
#pragma acc parallel loop present(v[0:n])
    for (int i = 0; i < n; i++)
        v[i] *= model.damping; // expect: implicit-aggregate-copy
}
