#include "analysis/recompile.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_BLOCK = 256 };

/* A cubin is built again for its own architecture, which may be older than its GPU's. */
static int architecture_of(const struct km_result *kernel)
{
    const struct km_code *code = kernel->facts->code;
    return code->ptx_only ? kernel->gpu->compute_capability : code->architecture;
}

const struct km_ptx *km_result_ptx(const struct km_result *kernel)
{
    const struct km_code *code = kernel->facts->code;
    return code && kernel->facts->mangled ? km_code_ptx(code, architecture_of(kernel)) : NULL;
}

static void add_build(struct km_trials *trials, const struct km_result *kernel, int cap)
{
    if (!cap)
        *KM_APPEND(trials->items, trials->count) = (struct km_trial){kernel, trials->build_count};
    *KM_APPEND(trials->builds, trials->build_count) = (struct km_build){
        km_result_ptx(kernel), kernel->facts->mangled, architecture_of(kernel), cap};
    trials->items[trials->count - 1].count++;
}

/* Kernels that are PTX only */

struct km_trials km_plan_first_builds(const struct km_analysis *analysis, bool only_files)
{
    struct km_trials trials = {0};
    struct km_index seen = {0};
    for (const struct km_result *kernel = analysis->results;
         kernel < analysis->results + analysis->count; kernel++) {
        const struct km_ptx *ptx = km_result_ptx(kernel);
        if (!ptx || !kernel->facts->code->ptx_only || (only_files && !ptx->text))
            continue;
        const intptr_t key[] = {(intptr_t)ptx, (intptr_t)kernel->facts->mangled,
                                architecture_of(kernel)};
        if (km_index_add(&seen, key, sizeof key) == trials.count)
            add_build(&trials, kernel, 0);
    }
    km_index_free(&seen);
    return trials;
}

/* The PTX's own record has what Triton's metadata said of the launch. */
static struct km_function function_of(const struct km_build *build, const struct km_kernel *kernel)
{
    const struct km_function *ptx =
        (const void *)((const char *)kernel->code - offsetof(struct km_function, code));
    struct km_function function = {kernel->mangled, kernel->name,  kernel->source,
                                   ptx->module,     build->launch, build->code};
    function.code.ptx = ptx->code.ptx;
    function.code.from_ptx = true;
    function.code.triton = ptx->code.triton;
    function.launch.dynamic_shared = ptx->launch.dynamic_shared;
    if (ptx->code.fixed_block) {
        function.code.fixed_block = true;
        memcpy(function.launch.block, ptx->launch.block, sizeof function.launch.block);
        memcpy(function.launch.cluster, ptx->launch.cluster, sizeof function.launch.cluster);
    }
    return function;
}

/* The kernels point into the profile's array of functions, so that grows only afterwards. */
bool km_adopt_builds(const struct km_trials *trials, struct km_profile *profile)
{
    struct km_function *made = km_alloc(trials->count, sizeof *made);
    size_t count = 0;
    for (size_t i = 0; i < trials->count; i++)
        if (!trials->builds[i].complaint)
            made[count++] = function_of(&trials->builds[i], trials->items[i].kernel->facts);
    for (size_t i = 0; i < count; i++)
        *KM_APPEND(profile->functions, profile->function_count) = made[i];
    free(made);
    return count > 0;
}

/* Caps */

/* The best block, which is otherwise assumed, may be so large that no mild cap gains another. */
static void add_caps(struct km_trials *trials, const struct km_result *kernel)
{
    struct km_trial *trial = &trials->items[trials->count - 1];
    trial->launch = kernel->facts->launch;
    trial->usual_block = kernel->facts->block_assumed && !km_kernel_bound(kernel->facts);
    if (trial->usual_block)
        memcpy(trial->launch.block, (int[]){USUAL_BLOCK, 1, 1}, sizeof trial->launch.block);
    const struct km_limits *sm = &kernel->gpu->limits;
    struct km_block block;
    if (!kernel->has_occupancy || km_kernel_refusal(kernel->facts, sm) != KM_ACCEPTED ||
        !km_launch_block(&trial->launch, sm, &block))
        return;
    trial->blocks_per_sm = km_blocks_per_sm(sm, &block);
    for (int most = trial->blocks_per_sm; --block.registers > 0;) {
        const int blocks = km_blocks_per_sm(sm, &block);
        if (blocks > most)
            add_build(trials, kernel, block.registers);
        most = blocks;
    }
}

struct km_trials km_plan_caps(const struct km_analysis *analysis)
{
    struct km_trials trials = {0};
    for (const struct km_result *kernel = analysis->results;
         kernel < analysis->results + analysis->count; kernel++) {
        if (!km_result_ptx(kernel) || kernel->facts->code->ptx_only)
            continue;
        add_build(&trials, kernel, 0);
        struct km_build *plain = &trials.builds[trials.build_count - 1];
        plain->launch = kernel->facts->launch;
        plain->code = *kernel->facts->code;
        plain->done = plain->code.spill_bytes != KM_UNKNOWN; /* which only an adopted build knows */
        add_caps(&trials, kernel);
    }
    return trials;
}

bool km_check_trials(struct km_analysis *analysis, const struct km_trials *trials,
                     struct km_error *error)
{
    for (size_t i = 0; i < trials->count; i++)
        if (!trials->builds[trials->items[i].first].complaint)
            return true;
    return trials->count ? km_refuse(analysis, "ptx_refused", error, "ptxas refuses the PTX (%s).",
                                     trials->builds->complaint)
                         : km_fail(error, "no kernel could be compiled");
}

struct km_occupancy km_build_occupancy(const struct km_trial *trial, const struct km_build *build)
{
    const struct km_result *kernel = trial->kernel;
    const struct km_limits *sm = &kernel->gpu->limits;
    struct km_launch launch = trial->launch;
    struct km_block block;
    launch.registers = build->launch.registers;
    const bool known = !build->complaint && kernel->has_occupancy &&
                       km_kernel_refusal(kernel->facts, sm) == KM_ACCEPTED &&
                       km_launch_block(&launch, sm, &block);
    return known ? km_occupancy_of(sm, &block) : (struct km_occupancy){0};
}

static bool gains(const struct km_trial *trial, const struct km_build *build)
{
    return km_build_occupancy(trial, build).blocks_per_sm > trial->blocks_per_sm;
}

const struct km_build *km_free_build(const struct km_trials *trials, const struct km_trial *trial)
{
    const struct km_build *plain = &trials->builds[trial->first];
    for (const struct km_build *build = plain + trial->count - 1; build > plain; build--)
        if (gains(trial, build) && build->code.spill_bytes <= plain->code.spill_bytes)
            return build;
    return NULL;
}

const struct km_build *km_cheapest_build(const struct km_trials *trials,
                                         const struct km_trial *trial)
{
    const struct km_build *plain = &trials->builds[trial->first];
    const struct km_build *best = NULL;
    for (const struct km_build *build = plain + 1; build < plain + trial->count; build++)
        if (gains(trial, build) && (!best || build->code.spill_bytes <= best->code.spill_bytes))
            best = build;
    return best;
}

void km_trials_free(struct km_trials *trials)
{
    free(trials->items);
    free(trials->builds);
    *trials = (struct km_trials){0};
}
