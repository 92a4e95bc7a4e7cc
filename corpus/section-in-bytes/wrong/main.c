#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int count = 1 << 18, wrong = 0;
    size_t size = count * sizeof(float);
    float *pixel = malloc(size);
    for (int i = 0; i < count; i++)
        pixel[i] = i % 256;

#pragma acc parallel loop copy(pixel[0:size]) // expect: section-out-of-bounds
    for (int i = 0; i < count; i++)
        pixel[i] = 255.0f - pixel[i];

    for (int i = 0; i < count; i++)
        wrong += pixel[i] != 255 - i % 256;
    printf("%d mismatches\n", wrong);
    free(pixel);
    return wrong != 0;
}
