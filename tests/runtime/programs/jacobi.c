/* The benchmark for tracing's cost: `jacobi SIZE LAUNCHES`. It prints its peak memory,
   and the seconds that the launches took. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void sweep(int n, const double *from, double *to)
{
#pragma acc parallel loop gang present(from[0:n * n], to[0:n * n])
    for (int j = 1; j < n - 1; j++) {
#pragma acc loop vector
        for (int i = 1; i < n - 1; i++) {
            int at = j * n + i;
            to[at] = 0.25 * (from[at - 1] + from[at + 1] + from[at - n] + from[at + n]);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    int n = atoi(argv[1]), launches = atoi(argv[2]);
    double *u = calloc(n * n, sizeof *u), *v = calloc(n * n, sizeof *v);
    for (int i = 0; i < n; i++) u[i] = v[i] = 1;
    struct timespec start, end;
#pragma acc data copy(u[0:n * n]) copyin(v[0:n * n])
    {
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int launch = 0; launch < launches; launch += 2) {
            sweep(n, u, v);
            sweep(n, v, u);
        }
        clock_gettime(CLOCK_MONOTONIC, &end);
    }
    char line[200];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status)) {
        if (strstr(line, "VmHWM")) fputs(line, stdout);
    }
    printf("%.4f\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
    return !(u[n + n / 2] > 0);
}
