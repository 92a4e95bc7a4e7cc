/* The first letter of the argument picks a way to go wrong. */
#include <stdlib.h>
#include <unistd.h>

struct mesh { double *cells; };

static void illegal_address(void)
{
    double before[8], out[8];
    struct mesh mesh = { (double *) 4096 };
#pragma acc parallel loop copyout(before)
    for (int i = 0; i < 8; i++) before[i] = i;
#pragma acc parallel loop copyin(mesh) copyout(out)
    for (int i = 0; i < 8; i++) out[i] = mesh.cells[i];
}

static void queued_illegal_address(void)
{
    static double out[8];
    static struct mesh mesh = { (double *) 4096 };
#pragma acc data copyin(mesh) copyout(out)
    {
#pragma acc parallel loop present(mesh, out) async(1)
        for (int i = 0; i < 8; i++) out[i] = mesh.cells[i];
#pragma acc wait
    }
}

static void crash_in_copy(void)
{
    static double fine[9000];
    double *gone = (double *) 4096;
#pragma acc enter data copyin(fine, gone[0:9000])
}

static void not_mapped(void)
{
    static double mapped[4224], absent[4224];
#pragma acc enter data copyin(mapped)
#pragma acc update self(mapped, absent)
}

static void freed_in_use(int waits)
{
    static double buffer[512];
#pragma acc enter data create(buffer)
#pragma acc parallel loop present(buffer) async(1)
    for (int i = 0; i < 512; i++) buffer[i] = i;
    if (waits) {
#pragma acc wait(1) async(2)
#pragma acc wait(2)
    }
#pragma acc exit data delete(buffer)
#pragma acc wait
}

int main(int argc, char **argv)
{
    /* After a queued kernel fails on a GPU, GCC 12's libgomp often hangs as it exits. */
    alarm(15);
    switch (argc > 1 ? argv[1][0] : 0) {
    case 'i': illegal_address(); break;
    case 'q': queued_illegal_address(); break;
    case 'c': crash_in_copy(); break;
    case 'n': not_mapped(); break;
    case 'f': freed_in_use(0); break;
    case 'w': freed_in_use(1); break;
    }
    return EXIT_SUCCESS;
}
