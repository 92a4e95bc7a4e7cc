#include <stdlib.h>

void stream(int frames) {
    float *buffers[2] = {malloc(400), malloc(400)};
#pragma acc enter data create(buffers[0][0:100], buffers[1][0:100])
    for (int frame = 0; frame < frames; frame++) {
        float *b = buffers[frame % 2];
        for (int i = 0; i < 100; i++)
            b[i] = frame;
#pragma acc parallel loop present(b[0:100])
        for (int i = 0; i < 100; i++)
            b[i] *= 2; /* expect: stale-device-read */
    }
}
