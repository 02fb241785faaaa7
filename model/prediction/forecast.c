#include "model/prediction/forecast.h"

struct km_demand km_timed_demand(double seconds)
{
    struct km_demand demand = {.seconds = seconds,
                               .dram_bytes = NAN,
                               .l2_bytes = NAN,
                               .instructions = NAN,
                               .wavefronts = NAN,
                               .sm_share = NAN,
                               .precision = KM_FP32};
    for (int p = 0; p < KM_PRECISIONS; p++)
        demand.flops[p] = NAN;
    for (int part = 0; part < KM_GPU_PARTS; part++)
        demand.share[part] = NAN;
    return demand;
}

void km_set_interval(struct km_forecast *forecast, double width)
{
    forecast->low = forecast->seconds / exp(width);
    forecast->high = forecast->seconds * exp(width);
}

void km_reach(struct km_forecast *forecast, double seconds)
{
    forecast->low = fmin(forecast->low, seconds);
    forecast->high = fmax(forecast->high, seconds);
}

const char *km_part_title(enum km_gpu_part part)
{
    static const char *const titles[KM_GPU_PARTS] = {"FP64 pipe",
                                                     "FP32 pipe",
                                                     "Tensor cores",
                                                     "Instruction issue",
                                                     "L1, shared memory",
                                                     "The SM's other pipes",
                                                     "DRAM",
                                                     "L2",
                                                     "Starting blocks",
                                                     "Rounds of blocks"};
    return titles[part];
}

const char *km_basis_name(enum km_basis basis)
{
    static const char *const names[] = {"units", "work", "product", "time"};
    return names[basis];
}
