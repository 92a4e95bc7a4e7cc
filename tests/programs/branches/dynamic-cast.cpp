struct Solver {
    virtual ~Solver() {}
};
struct Offloaded : Solver {};

static void run(Solver *solver, double *x) {
    if (dynamic_cast<Offloaded *>(solver)) {
#pragma acc parallel loop present(x[0:9])
        for (int i = 0; i < 9; i++)
            x[i] = i;
    }
}

int main() {
    Solver first;
    Offloaded second;
    double a[9], b[9];
    run(&first, a);
    run(&second, b); // expect: not-present
}
