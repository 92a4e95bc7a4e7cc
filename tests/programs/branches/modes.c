/* Bit flags and strings choose the direction. */
#include <stdio.h>
#include <string.h>

enum { UP = 1, DOWN = 2 };

static void by_bits(double *a, int how) {
    if (how & UP) {
#pragma acc update device(a[0:9])
    }
    if (how & DOWN) {
#pragma acc update self(a[0:9])
    }
}

static void by_name(double *a, const char *side) {
    if (strcmp(side, "host") == 0) {
#pragma acc update self(a[0:9])
    }
}

static void step(double *a) {
#pragma acc parallel loop present(a[0:9])
    for (int i = 0; i < 9; i++)
        a[i]++;
}

int main(void) {
    double a[9] = {0};
#pragma acc data create(a)
    {
        by_bits(a, UP);
        step(a);
        by_bits(a, DOWN);
        printf("%g\n", a[1]);
        step(a);
        by_name(a, "host");
        printf("%g\n", a[1]);
        step(a);
        by_name(a, "device");
        printf("%p\n", (void *)a);
        printf("%g\n", a[1]); /* expect: stale-host-read */
    }
}
