#include "model/result.h"

double km_kernel_achieved(const struct km_result *kernel)
{
    return kernel->roofline != NULL ? kernel->roofline->work.achieved_occupancy : NAN;
}
