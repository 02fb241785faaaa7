/* least time = the largest of work / peak; fraction of the roof = least time / measured time. */
#include "model/roofline/roofline.h"

#include "model/device.h"

static double first_known(double best, double other)
{
    if (best > 0)
        return best;
    return other > 0 ? other : NAN;
}

/* The spec's rate per cycle, else the counter's own peak, times the clock that was measured. */
static struct km_roofs roofs_at_clocks(const struct km_device *device, const struct km_work *work)
{
    struct km_roofs roofs = km_nominal_roofs(device);
    const struct km_roofs *counted = &work->peak_per_cycle;
    const double sm_hz = first_known(work->sm_hz, device->sm_hz);
    for (int p = 0; p < KM_PRECISIONS; p++)
        if (work->sm_hz > 0 || isnan(roofs.flops[p]))
            roofs.flops[p] =
                first_known(device->sm_count * device->flops_per_cycle[p], counted->flops[p]) *
                sm_hz;

    const double dram =
        first_known(km_device_bus_bytes(device), counted->bandwidth[KM_DRAM]) * work->dram_hz;
    roofs.bandwidth[KM_DRAM] = first_known(dram, roofs.bandwidth[KM_DRAM]);
    /* Cache traffic is held only against the peak of the counter that counted it. */
    roofs.bandwidth[KM_L2] = counted->bandwidth[KM_L2] * work->l2_hz;
    roofs.bandwidth[KM_L1] = counted->bandwidth[KM_L1] * sm_hz;

    if (work->accumulator_unknown) {
        roofs.flops[KM_TENSOR_FP16] =
            fmax(roofs.flops[KM_TENSOR_FP16], roofs.flops[KM_TENSOR_FP16_ACC16]);
        roofs.flops[KM_TENSOR_FP8] =
            fmax(roofs.flops[KM_TENSOR_FP8], roofs.flops[KM_TENSOR_FP8_ACC16]);
    }
    for (int p = KM_TENSOR_TF32; p < KM_PRECISIONS; p++)
        roofs.flops[p] /= 1 - work->sparse_share / 2;
    return roofs;
}

/* The precision that needs the most time; if none has a roof, the one with the most FLOPs. */
static enum km_precision leading_precision(const struct km_work *work, const struct km_roofs *roofs)
{
    enum km_precision slowest = KM_FP32;
    enum km_precision largest = KM_FP32;
    double most_seconds = 0;
    double most_flops = 0;
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++) {
        const double flops = work->flops[p].value;
        slowest = flops / roofs->flops[p] > most_seconds ? p : slowest;
        largest = flops > most_flops ? p : largest;
        most_seconds = fmax(most_seconds, flops / roofs->flops[p]);
        most_flops = fmax(most_flops, flops);
    }
    return most_seconds > 0 ? slowest : largest;
}

/* Whether some work, or the roof of some work, is unknown. */
static bool is_lower_bound(const struct km_work *work, const struct km_roofs *roofs)
{
    bool unknown =
        work->flops_incomplete || isnan(work->bytes[KM_DRAM].value / roofs->bandwidth[KM_DRAM]);
    for (int p = 0; p < KM_PRECISIONS; p++)
        unknown |= work->flops[p].value > 0 && isnan(roofs->flops[p]);
    return unknown;
}

/* Sets the least time, and returns the bound that its roof stands for. */
static enum km_bound find_nearest_roof(struct km_roofline *roofline)
{
    const struct km_work *work = &roofline->work;
    const struct km_roofs *roofs = &roofline->roofs;
    const double computing =
        work->flops[roofline->precision].value / roofs->flops[roofline->precision];
    enum km_bound bound = computing > 0 ? KM_BOUND_COMPUTE : KM_BOUND_UNKNOWN;
    roofline->least_seconds = computing > 0 ? computing : NAN;
    roofline->nearest_roof = computing > 0 ? km_precision_name(roofline->precision) : NULL;
    for (enum km_level level = 0; level < KM_LEVELS; level++) {
        const double moving =
            work->other_bytes[level] ? NAN : work->bytes[level].value / roofs->bandwidth[level];
        if (moving > fmax(roofline->least_seconds, -1)) {
            roofline->least_seconds = moving;
            roofline->nearest_roof = km_level_name(level);
            bound = (enum km_bound)(KM_BOUND_DRAM + level);
        }
    }
    return bound;
}

/* The nearest roof, unless some unit is clearly busier. */
static enum km_bound find_busiest(struct km_roofline *roofline, enum km_bound bound)
{
    /* The profiler counts the load-store pipe in both SM and memory, so memory goes first. */
    static const struct {
        enum km_busy unit;
        enum km_bound bound;
    } units[] = {{KM_BUSY_DRAM, KM_BOUND_DRAM},      {KM_BUSY_L2, KM_BOUND_L2},
                 {KM_BUSY_L1, KM_BOUND_L1},          {KM_BUSY_MEMORY, KM_BOUND_MEMORY},
                 {KM_BUSY_TENSOR, KM_BOUND_COMPUTE}, {KM_BUSY_SM, KM_BOUND_COMPUTE},
                 {KM_BUSY_ISSUE, KM_BOUND_COMPUTE}};
    const double *busy = roofline->work.busy;
    double leader = roofline->fraction_of_roof;
    roofline->utilisation = leader;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        const double share = busy[units[i].unit];
        roofline->utilisation = fmax(roofline->utilisation, share);
        if (!isnan(share) && !(share <= leader + 0.01)) {
            leader = share;
            bound = units[i].bound;
        }
    }
    /* The memory figure is the highest of DRAM, L2 and L1. */
    const bool only_l1_left = !isnan(busy[KM_BUSY_DRAM] + busy[KM_BUSY_L2]);
    return bound == KM_BOUND_MEMORY && only_l1_left ? KM_BOUND_L1 : bound;
}

static enum km_bound judge(struct km_roofline *roofline, enum km_bound nearest)
{
    const struct km_work *work = &roofline->work;
    const enum km_bound busiest = find_busiest(roofline, nearest);
    if (roofline->utilisation >= KM_BOUND_SHARE)
        return busiest;
    /* Integer, shared-memory and special-function work lies under no roof. */
    const bool all_units_known = !isnan(work->busy[KM_BUSY_SM] + work->busy[KM_BUSY_MEMORY]);
    const bool tiny = work->seconds < KM_TINY_SECONDS || roofline->sm_share < 1;
    if (tiny && (all_units_known || !isnan(roofline->utilisation)))
        return KM_BOUND_LAUNCH;
    return all_units_known ? KM_BOUND_LATENCY : KM_BOUND_UNKNOWN;
}

void km_roofline_place(const struct km_launch *launch, const struct km_device *device,
                       bool warm_cache, struct km_roofline *roofline)
{
    const struct km_work *work = &roofline->work;
    const double dram_bytes = work->bytes[KM_DRAM].value;
    const double blocks_per_sm = km_volume(launch->grid) / first_known(device->sm_count, NAN);
    roofline->roofs = roofs_at_clocks(device, work);
    roofline->nominal_clock = isnan(work->sm_hz) && isnan(work->dram_hz);
    roofline->flops = km_work_flops(work);
    for (int level = 0; level < KM_LEVELS; level++)
        roofline->intensity[level] = roofline->flops / first_known(work->bytes[level].value, NAN);
    roofline->cached = warm_cache && dram_bytes < work->bytes[KM_L2].value / 4 &&
                       !(device->l2_bytes > 0 && dram_bytes > device->l2_bytes);
    roofline->sm_share = blocks_per_sm > 1 ? 1 : blocks_per_sm;

    roofline->precision = leading_precision(work, &roofline->roofs);
    roofline->at_least = is_lower_bound(work, &roofline->roofs);
    const enum km_bound nearest = find_nearest_roof(roofline);
    roofline->fraction_of_roof = roofline->least_seconds / work->seconds;
    roofline->bound = judge(roofline, nearest);
}
