#include "model/occupancy/kernel.h"

#include "model/device.h"
#include "model/metrics/readings.h"
#include "model/occupancy/refill.h"

static int blocks_with(const struct km_limits *sm, struct km_block block, int more_shared)
{
    block.shared_bytes = (int)fmax(0, (double)block.shared_bytes + more_shared);
    return km_blocks_per_sm(sm, &block);
}

/* A rounded size counts only if no size that it may stand for changes the answer. */
static bool compute(const struct km_launch *launch, const struct km_device *gpu,
                    struct km_occupancy *occupancy)
{
    const int error = (int)fmin(launch->shared_error, 1 << 20);
    struct km_block block;
    if (!km_device_has_limits(gpu) || !km_launch_block(launch, &gpu->limits, &block) ||
        blocks_with(&gpu->limits, block, error) != blocks_with(&gpu->limits, block, -error))
        return false;
    *occupancy = km_occupancy_of(&gpu->limits, &block);
    return true;
}

static bool take_stated(const struct km_kernel *facts, const struct km_device *gpu,
                        struct km_occupancy *occupancy)
{
    if (!facts->typical.metric_count)
        return false;
    struct km_readings readings;
    struct km_occupancy stated = {0};
    km_read_sample(&facts->typical, &readings);
    double least = NAN;
    for (int resource = 0; resource < KM_RESOURCES; resource++) {
        const double limit = km_read(&readings, KM_Q_LIMIT + resource);
        stated.limit[resource] = limit >= 0 && limit < KM_NO_LIMIT ? (int)limit : KM_NO_LIMIT;
        least = resource <= KM_SHARED_MEMORY && !km_known(limit) ? -1 : fmin(least, limit);
    }
    const double block_warps = ceil(km_volume(facts->launch.block) / KM_WARP_THREADS);
    const double share = km_read(&readings, KM_Q_THEORETICAL_OCCUPANCY);
    const double warps =
        km_either(km_read(&readings, KM_Q_THEORETICAL_WARPS),
                  least > 0 ? least * block_warps : round(share * km_positive(gpu->limits.warps)));
    const double blocks = least > 0 ? least : round(warps / block_warps);
    stated.theoretical = km_either(warps / km_positive(gpu->limits.warps), share);
    if (!(blocks >= 1 && warps >= blocks && warps <= 1024 && stated.theoretical <= 1))
        return false;
    stated.blocks_per_sm = (int)blocks;
    stated.warps_per_sm = (int)warps;
    stated.warps_per_block = stated.warps_per_sm / stated.blocks_per_sm;
    for (int resource = 0; resource < KM_RESOURCES; resource++)
        stated.limiters |= (unsigned)(stated.limit[resource] == stated.blocks_per_sm) << resource;
    *occupancy = stated;
    return true;
}

bool km_occupancy_is_stated(const struct km_result *kernel)
{
    return kernel->theoretical.origin == KM_STATED;
}

/* What the input leaves open was taken to be as good as it can be. */
static struct km_figure standing_of(const struct km_kernel *facts, double value)
{
    const bool assumed =
        facts->registers_assumed || (facts->block_assumed && !km_kernel_bound(facts));
    const bool may_grow =
        (facts->code && facts->code->provisional) || km_launch_may_hold_tmem(&facts->launch);
    return km_widen(km_figure(value, KM_COUNTED),
                    value > 0 && (assumed || may_grow || facts->dynamic_assumed) ? KM_AT_MOST
                                                                                 : KM_EXACT);
}

/* A launch that was timed shows how long its blocks live, and so how often they are replaced. */
static double expected(const struct km_result *kernel)
{
    const struct km_device *gpu = kernel->gpu;
    const struct km_occupancy *occupancy = &kernel->occupancy;
    const double blocks = km_volume(kernel->facts->launch.grid);
    const double rounds = blocks / gpu->sm_count / km_positive(occupancy->blocks_per_sm);
    const double hz = rounds > 1 ? km_sample_read(&kernel->facts->typical, KM_Q_SM_CLOCK) : NAN;
    const double cycles = kernel->seconds.mean * km_either(hz, gpu->sm_hz);
    return km_expected_occupancy(gpu, occupancy, blocks) *
           km_refill_share(cycles, rounds, occupancy->warps_per_block);
}

void km_model_occupancy(struct km_result *kernel)
{
    const struct km_launch *launch = &kernel->facts->launch;
    const struct km_device *gpu = kernel->gpu;
    struct km_occupancy *occupancy = &kernel->occupancy;
    *occupancy = (struct km_occupancy){0};
    const bool computed = compute(launch, gpu, occupancy);
    const bool stated = !computed && take_stated(kernel->facts, gpu, occupancy);
    const bool refused = km_kernel_refusal(kernel->facts, &gpu->limits) != KM_ACCEPTED;
    if (refused) {
        occupancy->blocks_per_sm = occupancy->warps_per_sm = 0;
        occupancy->theoretical = 0;
        occupancy->limiters = 0;
    }
    kernel->has_occupancy = computed || stated || refused;
    kernel->theoretical =
        stated ? km_figure(occupancy->theoretical, KM_STATED)
               : standing_of(kernel->facts, kernel->has_occupancy ? occupancy->theoretical : NAN);
    kernel->expected_occupancy = gpu->limits.warps ? expected(kernel) : NAN;
    kernel->clusters = KM_UNKNOWN;
    if (kernel->has_occupancy && launch->cluster[0])
        kernel->clusters = km_resident_clusters(gpu, occupancy->blocks_per_sm,
                                                (int)fmin(km_volume(launch->cluster), 1 << 20));
}
