#include <cublas_v2.h>
#include <mpi.h>

double upload_before_the_wait(MPI_Comm world) {
    double halo[64], total = 0;
    MPI_Request request;
#pragma acc data create(halo)
    {
        MPI_Irecv(halo, 64, MPI_DOUBLE, 0, 0, world, &request);
#pragma acc update device(halo)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
#pragma acc parallel loop reduction(+:total)
        for (int i = 0; i < 64; i++)
            total += halo[i]; /* expect: stale-device-read */
    }
    return total;
}

void send_before_the_wait(double *halo, MPI_Comm world) {
#pragma acc parallel loop present(halo[0:64]) async(1)
    for (int i = 0; i < 64; i++)
        halo[i] = i;
#pragma acc host_data use_device(halo)
    MPI_Send(halo, 64, MPI_DOUBLE, 0, 0, world); /* expect: missing-wait */
}

double host_address_for_cublas(cublasHandle_t handle) {
    double x[100] = {1}, y[100] = {1}, result;
#pragma acc data copyin(x, y)
#pragma acc host_data use_device(x)
    cublasDdot(handle, 100, x, 1, y, 1, &result); /* expect: wrong-address-space */
    return result;
}
