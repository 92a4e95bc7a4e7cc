int main(void)
{
    enum { N = 4096 };
    static double norm[N];
    double edge[2];
    int wrong = 0;
#pragma acc parallel loop copyout(norm) private(edge)
    for (int i = 0; i < N; i++) {
        edge[0] = 3 * i;
        edge[1] = 4 * i;
        norm[i] = edge[0] * edge[0] + edge[1] * edge[1];
    }
    for (int i = 0; i < N; i++)
        wrong += norm[i] != 25.0 * i * i;
    return wrong != 0;
}
