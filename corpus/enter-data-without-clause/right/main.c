int main(void)
{
    static double load[512];
#pragma acc enter data create(load[0:512])
#pragma acc parallel loop present(load)
    for (int i = 0; i < 512; i++)
        load[i] = 2 * i;
#pragma acc exit data copyout(load)
    return load[100] != 200;
}
