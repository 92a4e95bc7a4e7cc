#include <stdlib.h>

int main(void) {
    struct block {
        double *q;
    } blocks[3];
    for (int k = 0; k < 3; k++)
        blocks[k].q = calloc(32, sizeof(double));
#pragma acc parallel loop copyin(blocks)
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < 32; i++)
            blocks[k].q[i] = i; /* expect: shallow-copy */
}
