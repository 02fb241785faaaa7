#include "analysis/launches/gate.h"

#include "analysis/launches/traits.h"

static bool misses(double occupancy, double least)
{
    return occupancy < least - 1e-9;
}

/* Sizes that cannot launch are no candidates, since the program would have failed on them. */
static bool some_block_misses(const struct km_limits *sm, struct km_block block, double least)
{
    for (block.threads = KM_WARP_THREADS; block.threads <= KM_MAX_BLOCK_THREADS;
         block.threads += KM_WARP_THREADS) {
        const struct km_occupancy occupancy = km_occupancy_of(sm, &block);
        if (occupancy.blocks_per_sm && misses(occupancy.theoretical, least))
            return true;
    }
    return false;
}

enum km_gate km_gate_of(const struct km_result *kernel, double least)
{
    const struct km_limits *sm = &kernel->gpu->limits;
    struct km_block block;
    if (!kernel->has_occupancy)
        return KM_GATE_UNKNOWN;
    if (misses(kernel->occupancy.theoretical, least))
        return KM_GATE_BELOW;
    if (km_has_trait(kernel, KM_TRAIT_UNLINKED))
        return KM_GATE_UNLINKED;
    if (!km_launch_block(&kernel->facts->launch, sm, &block))
        return KM_GATE_PASSES;
    if (km_has_trait(kernel, KM_TRAIT_ASSUMED_REGISTERS)) {
        block.registers = KM_MAX_THREAD_REGISTERS;
        if (misses(km_occupancy_of(sm, &block).theoretical, least))
            return KM_GATE_NEEDS_REGISTERS;
    }
    return km_has_trait(kernel, KM_TRAIT_BEST_BLOCK) && some_block_misses(sm, block, least)
               ? KM_GATE_NEEDS_BLOCK
               : KM_GATE_PASSES;
}
