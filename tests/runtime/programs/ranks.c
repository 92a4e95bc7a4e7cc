#include <mpi.h>

int main(int argc, char **argv)
{
    double part[250];
    MPI_Init(&argc, &argv);
#pragma acc parallel loop copyout(part)
    for (int i = 0; i < 250; i++) part[i] = 1;
    MPI_Allreduce(MPI_IN_PLACE, part, 250, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return part[0] != 4;
}
