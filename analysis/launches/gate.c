#include "analysis/launches/gate.h"

#include "analysis/launches/traits.h"

#define ROUNDING 1e-9

static bool misses(double occupancy, double least)
{
    return occupancy < least - ROUNDING;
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

/* An upper bound passes only if the worst that the assumptions leave open would pass too. */
static enum km_gate at_worst(const struct km_result *kernel, double least)
{
    const struct km_limits *sm = &kernel->gpu->limits;
    struct km_block block;
    if (km_has_trait(kernel, KM_TRAIT_UNLINKED) ||
        !km_launch_block(&kernel->facts->launch, sm, &block))
        return KM_GATE_UNLINKED;
    block.registers = kernel->facts->registers_assumed ? KM_MAX_THREAD_REGISTERS : block.registers;
    if (misses(km_occupancy_of(sm, &block).theoretical, least))
        return KM_GATE_NEEDS_REGISTERS;
    if (km_has_trait(kernel, KM_TRAIT_BEST_BLOCK) && some_block_misses(sm, block, least))
        return KM_GATE_NEEDS_BLOCK;
    block.shared_bytes =
        kernel->facts->dynamic_assumed ? sm->shared_bytes_per_block : block.shared_bytes;
    const bool short_of = km_has_trait(kernel, KM_TRAIT_BEST_BLOCK)
                              ? some_block_misses(sm, block, least)
                              : misses(km_occupancy_of(sm, &block).theoretical, least);
    if (short_of)
        return KM_GATE_NEEDS_DYNAMIC;
    const int warps =
        km_has_trait(kernel, KM_TRAIT_BEST_BLOCK) ? 1 : kernel->occupancy.warps_per_block;
    return km_has_trait(kernel, KM_TRAIT_MAY_HOLD_TMEM) && misses((double)warps / sm->warps, least)
               ? KM_GATE_NEEDS_TMEM
               : KM_GATE_PASSES;
}

enum km_gate km_gate_of(const struct km_result *kernel, double least)
{
    if (!kernel->has_occupancy)
        return KM_GATE_UNKNOWN;
    const enum km_answer reaches = km_reaches(kernel->theoretical, least - ROUNDING);
    if (reaches == KM_UNDECIDED)
        return at_worst(kernel, least);
    return reaches == KM_YES ? KM_GATE_PASSES : KM_GATE_BELOW;
}
