#include <vector>

struct Mapped {
    double *d;
    Mapped() : d(new double[9]()) {
#pragma acc enter data copyin(d[0:9])
    }
    ~Mapped() {
#pragma acc exit data delete(d[0:9])
    }
};

static void by_value(Mapped) {}

static void scale(std::vector<double> v) {
    double *p = v.data();
#pragma acc parallel loop present(p[0:9]) // expect: not-present
    for (int i = 0; i < 9; i++)
        p[i] *= 2;
}

int main() {
    std::vector<double> v(9);
    double *p = v.data();
#pragma acc data copy(p[0:9])
    scale(v);

    Mapped m;
    by_value(m);
    double *d = m.d;
#pragma acc update self(d[0:9]) // expect: not-present
}
