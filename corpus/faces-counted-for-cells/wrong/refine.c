#include "grid.h"

void grid_refine(void)
{
#pragma acc data copyin(normal[0:NFACES]) copy(width[0:NFACES]) // expect: section-out-of-bounds
    {
#pragma acc parallel loop
        for (int c = 0; c < NCELLS; c++)
            width[c] *= 0.5 * normal[c];
    }
}
