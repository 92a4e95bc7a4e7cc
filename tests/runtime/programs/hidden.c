/* Prints what two mistakes give, which shared memory hides. */
#include <math.h>
#include <stdio.h>

int main(void)
{
    static double fresh[64], out[64], late[64];
#pragma acc parallel loop create(fresh) copyout(out)
    for (int i = 0; i < 64; i++) out[i] = fresh[i];
    printf("fresh %s\n", isnan(out[0]) ? "nan" : "number");
#pragma acc parallel loop copyout(late) async(1)
    for (int i = 0; i < 64; i++) late[i] = 7;
    printf("before %g\n", late[0]);
#pragma acc wait(1)
    printf("after %g\n", late[0]);
    return 0;
}
