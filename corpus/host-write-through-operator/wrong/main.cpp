#include "ocean.hpp"

int main()
{
    Ocean ocean(100);
    double total = 0.0;
    for (int day = 1; day <= 3; ++day) {
        ocean.force(day);
        total = ocean.advance(); // expect: stale-device-read
    }
    return total != 600.0;
}
