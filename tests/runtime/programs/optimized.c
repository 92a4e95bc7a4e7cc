/* At -O2, GCC makes the call in `fetch` a jump, and gives the two updates one call instruction. */
#include <openacc.h>

static double a[300], b[200];

__attribute__((noipa)) void fetch(void)
{
    acc_update_self(a, 2400);
}

__attribute__((noipa)) void sync_one(int up)
{
    if (up) {
#pragma acc update device(a)
    } else {
#pragma acc update self(b)
    }
}

int main(void)
{
#pragma acc enter data copyin(a, b)
    a[0] = 1;
    sync_one(1);
    sync_one(0);
    sync_one(0);
    a[0] = 0;
    fetch();
    return a[0] != 1;
}
