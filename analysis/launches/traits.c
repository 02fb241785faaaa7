#include "analysis/launches/traits.h"

#include "model/device.h"
#include "model/occupancy/kernel.h"
#include "support/text.h"

bool km_has_trait(const struct km_result *kernel, enum km_trait trait)
{
    return kernel->traits & 1U << trait;
}

bool km_cannot_launch(const struct km_result *kernel)
{
    return kernel->has_occupancy && !kernel->occupancy.blocks_per_sm;
}

static unsigned when(bool condition, enum km_trait trait)
{
    return (unsigned)condition << trait;
}

static enum km_trait why_unknown(const struct km_kernel *kernel, const struct km_device *gpu,
                                 const char *format)
{
    if (!km_device_has_limits(gpu))
        return gpu->compute_capability ? KM_TRAIT_NEW_ARCHITECTURE : KM_TRAIT_NO_ARCHITECTURE;
    if (kernel->code && kernel->code->ptx_only)
        return KM_TRAIT_PTX_ONLY;
    if (!kernel->code && km_text_equal(format, KM_LOG_FORMAT))
        return KM_TRAIT_NOT_IN_LOG;
    if (!kernel->code && kernel->mangled && !km_kernel_has_run(kernel) &&
        kernel->launch.static_shared == KM_UNKNOWN)
        return KM_TRAIT_NOT_SAVED;
    return kernel->launch.shared_error ? KM_TRAIT_ROUNDED : KM_TRAIT_LACKS_LAUNCH;
}

static unsigned block_traits(const struct km_kernel *kernel, const struct km_code *code,
                             const struct km_override *block)
{
    const enum km_trait bound = block->given ? KM_TRAIT_AT_BOUND : KM_TRAIT_BOUND_BLOCK;
    const bool differs =
        block->values.step || block->values.first != km_volume(kernel->launch.block);
    return when(kernel->block_assumed, code->max_threads ? bound : KM_TRAIT_BEST_BLOCK) |
           when(code->fixed_block && block->given && differs, KM_TRAIT_FIXED_BLOCK);
}

static bool is_moved(const struct km_part *part, int device)
{
    bool moved = false;
    for (size_t i = 0; i < part->query.device_count; i++)
        moved |= part->asked[i].index == device && part->asked[i].contradiction;
    return moved;
}

unsigned km_traits_of(const struct km_analysis *analysis, const struct km_result *kernel)
{
    static const struct km_code plain = {.architecture = 1};
    const struct km_kernel *facts = kernel->facts;
    const struct km_part *part = km_analysis_part(analysis, facts->source);
    const struct km_override *set = part->query.launch;
    const struct km_code *code = facts->code ? facts->code : &plain;
    const char *format = analysis->profile->sources[facts->source].format;
    const unsigned always =
        when(!code->architecture, KM_TRAIT_NO_CODE) |
        when(code->architecture && !code->refusal && km_cannot_launch(kernel), KM_TRAIT_FAILS) |
        when(code->refusal, KM_TRAIT_NOT_COMPILED) | when(code->debug, KM_TRAIT_DEBUG) |
        when(code->from_ptx, KM_TRAIT_FROM_PTX) | when(code->provisional, KM_TRAIT_UNLINKED) |
        when(km_kernel_spills(facts), KM_TRAIT_SPILLS);
    if (!kernel->has_occupancy)
        return always | 1U << why_unknown(facts, kernel->gpu, format);
    if (km_cannot_launch(kernel))
        return always;
    const bool is_triton =
        code->triton || (code->fixed_block && km_text_equal(format, KM_TRITON_FORMAT));
    const bool sets_shared = km_query_sets_shared(&part->query);
    const bool open_registers = !set[KM_SET_REGISTERS].given;
    return always | block_traits(facts, code, &set[KM_SET_BLOCK]) |
           when(facts->code && !is_triton && !facts->dynamic_assumed &&
                    !facts->launch.dynamic_shared && !sets_shared,
                KM_TRAIT_NO_DYNAMIC_SHARED) |
           when(!facts->launches && !is_triton &&
                    km_launch_shared(&facts->launch) > KM_SHARED_WITHOUT_OPT_IN,
                KM_TRAIT_OPT_IN) |
           when(km_occupancy_is_stated(kernel), KM_TRAIT_STATED) |
           when(facts->launch.sm_count > 0, KM_TRAIT_OWN_SMS) |
           when(km_launch_may_hold_tmem(&facts->launch), KM_TRAIT_MAY_HOLD_TMEM) |
           when(facts->dynamic_assumed, KM_TRAIT_DECLARES_DYNAMIC) |
           when(facts->registers_assumed, KM_TRAIT_ASSUMED_REGISTERS) |
           when(open_registers && !facts->code && is_moved(part, facts->device), KM_TRAIT_MOVED);
}
