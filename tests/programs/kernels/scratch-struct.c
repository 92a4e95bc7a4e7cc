struct pair {
    double x, y;
};

void products(double *r, int n) {
    struct pair p;
#pragma acc parallel loop copyout(r[0:n]) /* expect: missing-private */
    for (int i = 0; i < n; i++) {
        p.x = i;
        p.y = 2 * i;
        r[i] = p.x * p.y;
    }
}
