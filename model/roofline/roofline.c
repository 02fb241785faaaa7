/* least time = the largest of work / peak; fraction of the roof = least time / measured time. */
#include "model/roofline/roofline.h"

#include "model/device.h"
#include "support/memory.h"

/* DRAM cannot be driven much past this, so from here on it is the bound, whatever else is busy. */
#define FULL_DRAM 0.8

/* Shares that differ by less are one and the same. */
#define SAME_SHARE 0.01

/* The spec's rate per cycle, else the counter's own peak, times the clock that was measured. */
static struct km_roofs roofs_at_clocks(const struct km_device *device, const struct km_work *work)
{
    struct km_roofs roofs = km_nominal_roofs(device);
    const struct km_roofs *counted = &work->peak_per_cycle;
    const double sm_hz = km_either(work->sm_hz, km_positive(device->sm_hz));
    for (int p = 0; p < KM_PRECISIONS; p++)
        if (km_known(work->sm_hz) || !km_known(roofs.flops[p]))
            roofs.flops[p] =
                sm_hz * km_either(km_positive(device->sm_count * device->flops_per_cycle[p]),
                                  km_positive(counted->flops[p]));

    const double bus = km_either(km_positive(km_device_bus_bytes(device)),
                                 km_positive(counted->bandwidth[KM_DRAM]));
    roofs.bandwidth[KM_DRAM] = km_either(bus * work->dram_hz, roofs.bandwidth[KM_DRAM]);
    /* Cache traffic is held only against the peak of the counter that counted it. */
    roofs.bandwidth[KM_L2] = work->l2_peak;
    roofs.bandwidth[KM_L1] = counted->bandwidth[KM_L1] * sm_hz;

    for (int p = KM_TENSOR_TF32; p < KM_PRECISIONS; p++)
        roofs.flops[p] /= 1 - work->sparse_share / 2;
    return roofs;
}

/*
 * Some counters lump types together that have different roofs. The highest is then an upper bound.
 * Returns the roofs that were raised, as bits.
 */
static unsigned raise_doubtful_roofs(struct km_roofline *roofline)
{
    const struct km_work *work = &roofline->work;
    struct km_roofs *roofs = &roofline->roofs;
    const struct {
        bool doubt;
        enum km_precision counted_as, may_be;
    } pairs[] = {
        {work->accumulator_unknown, KM_TENSOR_FP16, KM_TENSOR_FP16_ACC16},
        {work->accumulator_unknown, KM_TENSOR_FP8, KM_TENSOR_FP8_ACC16},
        {work->flops[KM_TENSOR_FP8].origin == KM_COUNTED && work->flops[KM_TENSOR_FP8].value > 0,
         KM_TENSOR_FP8, KM_TENSOR_FP8_SCALED},
    };
    unsigned raised = 0;
    for (size_t i = 0; i < KM_COUNT(pairs); i++) {
        double *roof = &roofs->flops[pairs[i].counted_as];
        const double higher = roofs->flops[pairs[i].may_be];
        if (!pairs[i].doubt || !km_known(higher) || higher <= *roof)
            continue;
        /* Work that beat the lower roof leaves no doubt. */
        const double rate = work->flops[pairs[i].counted_as].value / work->seconds;
        raised |= rate > 1.05 * *roof ? 0 : 1U << pairs[i].counted_as;
        roofline->higher_roof |= rate > 0 && km_known(*roof);
        *roof = higher;
    }
    return raised;
}

/* The least time for its FLOPs. The precision is the one that needs the most, else the commonest.
 */
static struct km_figure least_computing(struct km_roofline *roofline)
{
    const struct km_work *work = &roofline->work;
    const unsigned raised = raise_doubtful_roofs(roofline);
    struct km_figure least = km_constant(0);
    double most_flops = 0;
    roofline->precision = KM_FP32;
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++) {
        if (!(work->flops[p].value > 0))
            continue;
        const struct km_figure roof = km_widen(km_constant(roofline->roofs.flops[p]),
                                               raised >> p & 1 ? KM_AT_MOST : KM_EXACT);
        const struct km_figure seconds = km_over(work->flops[p], roof);
        if (seconds.value > least.value || (least.value == 0 && work->flops[p].value > most_flops))
            roofline->precision = p;
        most_flops = fmax(most_flops, work->flops[p].value);
        least = km_larger_known(least, seconds);
    }
    return km_widen(least, km_known(work->all_flops.value) ? work->all_flops.side : KM_AT_LEAST);
}

static struct km_figure least_moving(const struct km_roofline *roofline, enum km_level level)
{
    return roofline->work.other_bytes[level]
               ? KM_NO_FIGURE
               : km_over(roofline->work.bytes[level],
                         km_constant(roofline->roofs.bandwidth[level]));
}

double km_level_share(const struct km_roofline *roofline, enum km_level level)
{
    return fmax(roofline->work.busy[KM_BUSY_DRAM + level],
                least_moving(roofline, level).value / roofline->work.seconds);
}

/* Sets the least time, and returns the bound that its roof stands for. */
static enum km_bound find_nearest_roof(struct km_roofline *roofline)
{
    struct km_figure least = least_computing(roofline);
    enum km_bound bound = least.value > 0 ? KM_BOUND_COMPUTE : KM_BOUND_UNKNOWN;
    struct km_naming nearest = {0};
    if (bound)
        nearest = (struct km_naming){km_precision_name(roofline->precision),
                                     km_precision_title(roofline->precision)};
    for (enum km_level level = 0; level < KM_LEVELS; level++) {
        const struct km_figure moving = least_moving(roofline, level);
        if (moving.value > least.value || (!bound && km_known(moving.value))) {
            nearest = (struct km_naming){km_level_name(level), km_level_title(level)};
            bound = (enum km_bound)(KM_BOUND_DRAM + level);
        }
        /* The classic roofline is whole without the caches. */
        if (level == KM_DRAM || km_known(moving.value))
            least = km_larger_known(moving, least);
    }
    roofline->least_seconds = bound ? least : KM_NO_FIGURE;
    roofline->nearest_roof = nearest.name;
    roofline->busiest = nearest;
    return bound;
}

/*
 * The nearest roof, unless some unit is clearly busier. A part goes before the whole that includes
 * it, and memory before the load-store pipe, which the profiler counts on both sides.
 */
static enum km_bound find_busiest(struct km_roofline *roofline, enum km_bound bound)
{
    static const struct {
        enum km_busy unit;
        enum km_bound bound;
        struct km_naming naming;
    } units[] = {
        {KM_BUSY_DRAM, KM_BOUND_DRAM, {"dram", "DRAM"}},
        {KM_BUSY_L2, KM_BOUND_L2, {"l2", "L2"}},
        {KM_BUSY_L1, KM_BOUND_L1, {"l1", "L1"}},
        {KM_BUSY_MEMORY, KM_BOUND_MEMORY, {"memory", "memory"}},
        {KM_BUSY_LOAD_STORE, KM_BOUND_L1, {"load_store", "loads and stores"}},
        {KM_BUSY_TENSOR, KM_BOUND_COMPUTE, {"tensor", "tensor"}},
        {KM_BUSY_TENSOR_FEED, KM_BOUND_COMPUTE, {"tensor", "tensor"}},
        {KM_BUSY_FP64, KM_BOUND_COMPUTE, {"fp64", "FP64"}},
        {KM_BUSY_FP16, KM_BOUND_COMPUTE, {"fp16", "FP16"}},
        {KM_BUSY_FMA, KM_BOUND_COMPUTE, {"fma", "FMA"}},
        {KM_BUSY_FMA_HEAVY, KM_BOUND_COMPUTE, {"fma_heavy", "heavy FMA"}},
        {KM_BUSY_ALU, KM_BOUND_COMPUTE, {"alu", "ALU"}},
        {KM_BUSY_SPECIAL, KM_BOUND_COMPUTE, {"special_functions", "special functions"}},
        {KM_BUSY_ISSUE, KM_BOUND_COMPUTE, {"issue", "issue slots"}},
        {KM_BUSY_SM, KM_BOUND_COMPUTE, {"sm", "SM"}},
    };
    const double *busy = roofline->work.busy;
    struct km_figure highest = roofline->fraction_of_roof;
    double leader = highest.value;
    for (size_t i = 0; i < KM_COUNT(units); i++) {
        const double share = fmin(busy[units[i].unit], 1);
        if (!km_known(busy[units[i].unit]))
            continue;
        /* Bytes that were derived from a share only repeat it. */
        if (!(share < highest.value - (highest.origin == KM_DERIVED ? 1e-4 : 0)))
            highest = km_figure(share, KM_STATED);
        if (!(share <= leader + SAME_SHARE)) {
            leader = share;
            bound = units[i].bound;
            roofline->busiest = units[i].naming;
        }
    }
    /* Integer, shared-memory and special-function work lies under no roof. */
    highest.side = KM_EXACT;
    roofline->utilisation = km_widen(
        highest, km_known(busy[KM_BUSY_SM] + busy[KM_BUSY_MEMORY]) ? KM_EXACT : KM_AT_LEAST);
    /* The memory figure is the highest of DRAM, L2 and L1. */
    if (bound == KM_BOUND_MEMORY && km_known(busy[KM_BUSY_DRAM] + busy[KM_BUSY_L2])) {
        roofline->busiest = (struct km_naming){km_level_name(KM_L1), km_level_title(KM_L1)};
        return KM_BOUND_L1;
    }
    return bound;
}

static enum km_bound judge(struct km_roofline *roofline, enum km_bound nearest)
{
    const struct km_work *work = &roofline->work;
    const enum km_bound busiest = find_busiest(roofline, nearest);
    const enum km_answer is_busy = km_reaches(roofline->utilisation, KM_BOUND_SHARE);
    const double dram = km_level_share(roofline, KM_DRAM);
    if (is_busy == KM_YES)
        return dram >= FULL_DRAM && nearest == KM_BOUND_DRAM ? KM_BOUND_DRAM : busiest;
    const bool small = work->seconds < KM_TINY_SECONDS || roofline->sm_share < 1;
    if (is_busy == KM_NO)
        return small ? KM_BOUND_LAUNCH : KM_BOUND_LATENCY;
    /* With few SMs at work, or little time for it, nothing but DRAM could be the bound. */
    const double working = fmin(roofline->sm_share, 1 - KM_OVERHEAD_SECONDS / work->seconds);
    const bool roofs_are_far =
        km_known(dram) && (km_known(work->all_flops.value) || working < KM_BOUND_SHARE);
    return small && roofs_are_far ? KM_BOUND_LAUNCH : KM_BOUND_UNKNOWN;
}

void km_roofline_place(const struct km_launch *launch, const struct km_device *device,
                       bool warm_cache, struct km_roofline *roofline)
{
    const struct km_work *work = &roofline->work;
    const double dram_bytes = work->bytes[KM_DRAM].value;
    const double blocks_per_sm = km_volume(launch->grid) / km_positive(device->sm_count);
    roofline->roofs = roofs_at_clocks(device, work);
    roofline->nominal_clock = !km_known(work->sm_hz) && !km_known(work->dram_hz);
    for (int level = 0; level < KM_LEVELS; level++)
        roofline->intensity[level] = km_over(work->all_flops, work->bytes[level]);
    roofline->cached = warm_cache && dram_bytes < work->bytes[KM_L2].value / 4 &&
                       !(device->l2_bytes > 0 && dram_bytes > device->l2_bytes);
    roofline->sm_share = blocks_per_sm > 1 ? 1 : blocks_per_sm;

    const enum km_bound nearest = find_nearest_roof(roofline);
    roofline->fraction_of_roof = km_per_second(roofline->least_seconds, work);
    roofline->bound = judge(roofline, nearest);
}
