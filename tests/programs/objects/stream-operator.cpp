#include <iostream>

struct Field {
    double d[9];
};

std::ostream &operator<<(std::ostream &out, Field &f) {
#pragma acc update self(f.d[0:9])
    return out << f.d[0];
}

int main() {
    Field f;
#pragma acc data create(f)
    {
#pragma acc parallel loop
        for (int i = 0; i < 9; i++)
            f.d[i] = i;
        std::cout << f;
    }
}
