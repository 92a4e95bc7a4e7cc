/* Copies through the CUDA driver itself: plain, async, pitched and, from CUDA 13 on, batched. */
#include <dlfcn.h>
#include <openacc.h>
#include <stddef.h>
#include <stdio.h>

struct side { size_t x, y; int type; void *host, *device, *array; size_t pitch; };
struct copy2d { struct side from, to; size_t width, height; };
struct attributes { int order, hints[4], flags; };

int main(void)
{
    static char host[4096], out[64];
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < 64; i++) out[i] = 1;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *stream;
    char *device = acc_malloc(sizeof host);
    int (*create)(void **, int) = dlsym(driver, "cuStreamCreate");
    int (*wait)(void *) = dlsym(driver, "cuStreamSynchronize");
    int (*unified)(void *, void *, size_t) = dlsym(driver, "cuMemcpy");
    int (*queued)(void *, void *, size_t, void *) = dlsym(driver, "cuMemcpyDtoHAsync_v2");
    int (*pitched)(struct copy2d *) = dlsym(driver, "cuMemcpy2D_v2");
    int (*batch)(void **, void **, size_t *, size_t, struct attributes *, size_t *, size_t, void *) =
        dlsym(driver, "cuMemcpyBatchAsync_v2");
    struct copy2d box = { { .type = 1, .host = host, .pitch = 128 }, { .type = 2, .device = device, .pitch = 128 }, 100, 7 };
    void *targets[] = { device, device + 2048 }, *sources[] = { host, host + 2048 };
    size_t sizes[] = { 300, 500 }, first = 0;
    struct attributes in_order = { .order = 1 };
    int error = create(&stream, 0);
    error |= unified(device, host, 1000);
    error |= queued(host, device, 2000, stream);
    error |= pitched(&box);
    if (batch) error |= batch(targets, sources, sizes, 2, &in_order, &first, 1, stream);
    fputs(batch ? "batched\n" : "", stderr);
    return error | wait(stream);
}
