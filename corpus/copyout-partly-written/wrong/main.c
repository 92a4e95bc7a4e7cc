#include <stdio.h>

#define N 1200

int main(void)
{
    static double height[N], slope[N];
    int wrong = 0;
    for (int i = 0; i < N; i++)
        height[i] = 3.0 * i;
    slope[0] = 3.0;
    slope[N - 1] = 3.0;

#pragma acc parallel loop copyin(height[0:N]) copyout(slope[0:N]) // expect: uninitialized-device-read
    for (int i = 1; i < N - 1; i++)
        slope[i] = 0.5 * (height[i + 1] - height[i - 1]);

    for (int i = 0; i < N; i++)
        wrong += slope[i] != 3.0;
    printf("%d mismatches\n", wrong);
    return wrong != 0;
}
