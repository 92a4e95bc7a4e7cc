#include "eos.h"

double eos_pressure(double energy)
{
    return (gas_gamma - 1.0) * energy; // expect: global-without-declare
}
