#include "model/occupancy/advice.h"

bool km_unconfigured_block(const struct km_result *kernel, const struct km_limits *sm,
                           struct km_block *block)
{
    struct km_launch launch = kernel->facts->launch;
    if (km_kernel_has_run(kernel->facts))
        launch.shared_config = KM_UNKNOWN;
    return kernel->has_occupancy && km_launch_block(&launch, sm, block);
}

bool km_advise(const struct km_result *kernel, const struct km_limits *sm, struct km_advice *advice)
{
    struct km_block *block = &advice->block;
    if (!km_unconfigured_block(kernel, sm, block))
        return false;
    const struct km_occupancy now = km_occupancy_of(sm, block);
    const int blocks = now.blocks_per_sm;
    const int bound = km_kernel_bound(kernel->facts);

    struct km_block best = *block;
    best.threads = km_best_block_threads(sm, block, bound ? bound : KM_MAX_BLOCK_THREADS);
    advice->best_threads = best.threads ? best.threads : KM_UNKNOWN;
    advice->best_occupancy = best.threads ? km_occupancy_of(sm, &best).theoretical : NAN;
    advice->most_registers = blocks ? km_most_registers(sm, block, blocks) : KM_UNKNOWN;
    advice->most_shared = blocks ? km_most_shared_bytes(sm, block, blocks) : KM_UNKNOWN;

    struct km_block lean = *block;
    if (now.limiters & 1U << KM_REGISTERS)
        lean.registers = km_most_registers(sm, block, blocks + 1);
    if (now.limiters & 1U << KM_SHARED_MEMORY)
        lean.shared_bytes = km_most_shared_bytes(sm, block, blocks + 1);
    /* Fewer registers would only spill more, and a grid that fits at once has no block to add. */
    const bool in_vain =
        (lean.registers < block->registers && km_kernel_spills(kernel->facts)) ||
        km_volume(kernel->facts->launch.grid) <= (double)blocks * kernel->gpu->sm_count;
    const bool gains = !in_vain && lean.registers >= 0 && lean.shared_bytes >= 0 &&
                       km_blocks_per_sm(sm, &lean) > blocks;
    advice->registers_for_more =
        gains && lean.registers < block->registers ? lean.registers : KM_UNKNOWN;
    advice->shared_for_more =
        gains && lean.shared_bytes < block->shared_bytes ? lean.shared_bytes : KM_UNKNOWN;
    return true;
}

struct km_waves km_waves_of(const struct km_result *kernel, const struct km_device *device)
{
    const double cluster = km_volume(kernel->facts->launch.cluster);
    double resident = (double)device->sm_count * kernel->occupancy.blocks_per_sm;
    if (cluster > 1)
        resident = kernel->clusters * cluster;
    if (!kernel->has_occupancy || !(resident > 0))
        resident = NAN;
    const double grid = km_volume(kernel->facts->launch.grid);
    const double tail = fmod(grid, resident);
    const double idle = tail == 0 || tail >= device->sm_count ? 0 : device->sm_count - tail;
    return (struct km_waves){resident, grid / resident, tail, idle};
}
