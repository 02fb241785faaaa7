/* The occupancy formula run backwards, and over a whole grid. */
#include <kmodel.h>
#include <math.h>

#include "model/unknown.h"

/* The largest `*setting`, a field of `block`, at which that resource allows `blocks`; else -1. */
static int most(const struct km_limits *sm, const struct km_block *block, int *setting, int highest,
                enum km_resource resource, int blocks)
{
    int fits = -1;
    for (int fails = highest + 1; fails - fits > 1;) {
        *setting = (fits + fails) / 2;
        if (km_occupancy_of(sm, block).limit[resource] >= blocks)
            fits = *setting;
        else
            fails = *setting;
    }
    return fits;
}

int km_most_registers(const struct km_limits *sm, const struct km_block *block, int blocks)
{
    struct km_block trial = *block;
    const int registers =
        most(sm, &trial, &trial.registers, KM_MAX_THREAD_REGISTERS, KM_REGISTERS, blocks);
    return registers > 0 ? registers : -1;
}

int km_most_shared_bytes(const struct km_limits *sm, const struct km_block *block, int blocks)
{
    struct km_block trial = *block;
    return most(sm, &trial, &trial.shared_bytes, sm->shared_bytes_per_block, KM_SHARED_MEMORY,
                blocks);
}

int km_best_block_threads(const struct km_limits *sm, const struct km_block *block,
                          int most_threads)
{
    if (!sm->warps)
        return KM_UNKNOWN_LIMITS;
    /* No size holds more warps than blocks of one warp would, if only warps and registers counted.
     */
    struct km_block trial = *block;
    trial.threads = KM_WARP_THREADS;
    const struct km_occupancy single = km_occupancy_of(sm, &trial);
    const int most_warps =
        single.limit[KM_REGISTERS] < sm->warps ? single.limit[KM_REGISTERS] : sm->warps;

    int best = 0;
    int best_resident = 0;
    trial.threads = most_threads < KM_MAX_BLOCK_THREADS ? most_threads : KM_MAX_BLOCK_THREADS;
    while (trial.threads > 0 && best_resident < most_warps * KM_WARP_THREADS) {
        const int resident = km_blocks_per_sm(sm, &trial) * trial.threads;
        if (resident > best_resident) {
            best = trial.threads;
            best_resident = resident;
        }
        trial.threads = (trial.threads - 1) / KM_WARP_THREADS * KM_WARP_THREADS;
    }
    return best;
}

/*
 * An SM runs its n blocks in full waves of b, then a tail of t. If the SM's throughput is what
 * limits it, a wave lasts as long as it has blocks, so the mean is weighted by blocks. Like the
 * counter, it leaves out SMs that get no block.
 */
double km_expected_occupancy(const struct km_device *device, const struct km_occupancy *occupancy,
                             double grid_blocks)
{
    const double b = occupancy->blocks_per_sm;
    if (!device->sm_count || !km_known(grid_blocks) || b <= 0)
        return NAN;
    const double n = fmax(1, grid_blocks / device->sm_count);
    const double waves = floor(n / b);
    const double t = n - waves * b;
    return (waves * b * b + t * t) / n * occupancy->warps_per_block / device->limits.warps;
}

/* A cluster of three or more must lie inside one group of SMs. A pair fits anywhere. */
int km_resident_clusters(const struct km_device *device, int blocks_per_sm, int cluster_blocks)
{
    const struct km_list *groups = &device->cluster_groups;
    if (blocks_per_sm == KM_UNKNOWN_LIMITS)
        return -1;
    if (cluster_blocks < 1 || cluster_blocks > device->limits.cluster_blocks)
        return 0;
    if (!groups->count)
        return cluster_blocks <= 2 && device->sm_count
                   ? device->sm_count * blocks_per_sm / cluster_blocks
                   : -1;
    int clusters = 0;
    for (int i = 0; i < groups->count; i++)
        if (groups->values[i] >= cluster_blocks)
            clusters += groups->values[i] * blocks_per_sm / cluster_blocks;
    return clusters;
}
