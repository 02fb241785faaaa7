#include "model/roofline/work.h"

struct km_work km_unknown_work(void)
{
    struct km_work work = {.all_flops = KM_NO_FIGURE};
    work.seconds = work.instructions = work.shared_wavefronts = NAN;
    work.sm_hz = work.dram_hz = work.l2_hz = work.l2_peak = NAN;
    work.achieved_occupancy = work.active_share = NAN;
    for (int precision = 0; precision < KM_PRECISIONS; precision++)
        work.flops[precision].value = work.peak_per_cycle.flops[precision] = NAN;
    for (int level = 0; level < KM_LEVELS; level++)
        work.bytes[level].value = work.peak_per_cycle.bandwidth[level] = NAN;
    for (int unit = 0; unit < KM_BUSY_UNITS; unit++)
        work.busy[unit] = NAN;
    return work;
}

struct km_figure km_add_flops(const struct km_work *work)
{
    struct km_figure sum = work->flops[KM_FP64];
    for (int precision = KM_FP32; precision < KM_PRECISIONS; precision++)
        if (precision <= KM_FP16 || km_known(work->flops[precision].value))
            sum = km_plus_known(sum, work->flops[precision]);
    return sum;
}

struct km_figure km_per_second(struct km_figure amount, const struct km_work *work)
{
    return km_over(amount, km_constant(work->seconds));
}

const char *km_bound_name(enum km_bound bound)
{
    static const char *const names[KM_BOUNDS] = {NULL, "compute", "dram",   "l2",
                                                 "l1", "memory",  "launch", "latency"};
    return names[bound];
}
