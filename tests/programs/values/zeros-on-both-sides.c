double deposit(void) {
    double rho[100];
#pragma acc data copyout(rho)
    {
#pragma acc parallel loop
        for (int i = 0; i < 100; i++)
            rho[i] = 0;
        for (int i = 0; i < 100; i++)
            rho[i] = 0;
#pragma acc parallel loop
        for (int i = 0; i < 100; i++)
            rho[i] += i;
    }
    return rho[1];
}
