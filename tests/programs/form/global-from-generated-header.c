#include "generated_by_the_build.h"

void send(int n) {
#pragma acc update device(single_precision_phases[0:n])
}
