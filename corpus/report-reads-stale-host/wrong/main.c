#include <stdio.h>
#include "plate.h"

int main(void)
{
    plate_t plate;
    plate_open(&plate, 512);
    for (int t = 0; t < 10; t++)
        plate_heat(&plate, 1.5);
    double mean = report_mean(&plate); // expect: stale-host-read
    plate_close(&plate);
    printf("%g\n", mean);
    return mean != 35.0;
}
