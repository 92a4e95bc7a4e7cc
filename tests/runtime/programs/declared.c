double scale;
#pragma acc declare create(scale)

int main(void)
{
    double out[8];
    scale = 2;
#pragma acc update device(scale)
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < 8; i++) out[i] = scale;
    return 0;
}
