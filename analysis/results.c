#include "analysis/results.h"

#include <stdlib.h>
#include <string.h>

#include "model/occupancy/kernel.h"
#include "model/operators/work.h"
#include "model/roofline/gather.h"
#include "model/roofline/roofline.h"
#include "support/sort.h"

/* A launch in a green context is judged on a GPU that has only its SMs. */
static const struct km_device *given_gpu(struct km_analysis *analysis,
                                         const struct km_kernel *facts)
{
    const struct km_device *gpu = &analysis->devices[facts->device];
    const int sms = facts->launch.sm_count;
    if (sms <= 0 || (gpu->sm_count && sms >= gpu->sm_count))
        return gpu;
    struct km_device *part = km_arena_copy(&analysis->arena, gpu, 1, sizeof *gpu);
    part->sm_count = sms;
    part->cluster_groups.count = 0;
    return part;
}

/* Everything but the roofs, which need the clocks of other kernels. */
static void model_alone(struct km_analysis *analysis, struct km_result *kernel)
{
    kernel->gpu = given_gpu(analysis, kernel->facts);
    kernel->seconds = km_kernel_times(kernel->facts);
    km_model_occupancy(kernel);
    kernel->roofline = NULL;
    if (km_kernel_has_run(kernel->facts)) {
        kernel->roofline = km_arena_alloc(&analysis->arena, 1, sizeof *kernel->roofline);
        km_roofline_gather(kernel, kernel->roofline);
    }
    if (kernel->op && kernel->roofline) {
        struct km_work *work = &kernel->roofline->work;
        work->all_flops = work->flops[kernel->op->precision] = kernel->op->flops;
        work->bytes[KM_DRAM] = kernel->op->bytes;
        kernel->roofline->mixed = false;
    }
}

/* The work of the longest kernel that measured a clock, by source and device. */
static const struct km_work **longest_clocked(const struct km_analysis *analysis,
                                              const struct km_kernel *kernel)
{
    return &analysis->clocks[(size_t)kernel->source * analysis->profile->device_count +
                             (size_t)kernel->device];
}

static void offer_clocks(const struct km_analysis *analysis, const struct km_result *kernel)
{
    if (!kernel->roofline)
        return;
    const struct km_work *work = &kernel->roofline->work;
    const struct km_work **longest = longest_clocked(analysis, kernel->facts);
    if (work->sm_hz > 0 && work->seconds > (*longest ? (*longest)->seconds : 0))
        *longest = work;
}

/* Kernels that the query leaves out lend their clocks too, so that no filter changes a figure. */
static void find_clocks(struct km_analysis *analysis)
{
    const struct km_profile *profile = analysis->profile;
    const struct km_result **modelled = km_alloc(profile->kernel_count, sizeof *modelled);
    analysis->clocks = km_arena_alloc(
        &analysis->arena, profile->source_count * profile->device_count, sizeof *analysis->clocks);
    for (size_t i = 0; i < analysis->count; i++)
        if (analysis->results[i].roofline)
            modelled[analysis->results[i].facts - profile->kernels] = &analysis->results[i];
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct km_result left_out = {&profile->kernels[i]};
        if (!modelled[i] && left_out.facts->sample_count)
            model_alone(analysis, &left_out);
        offer_clocks(analysis, modelled[i] ? modelled[i] : &left_out);
    }
    free(modelled);
}

static void place(const struct km_analysis *analysis, struct km_result *kernel)
{
    if (!kernel->roofline)
        return;
    struct km_work *work = &kernel->roofline->work;
    const struct km_work *longer = *longest_clocked(analysis, kernel->facts);
    if (longer && !km_known(work->sm_hz)) {
        work->sm_hz = longer->sm_hz;
        work->dram_hz = km_either(work->dram_hz, longer->dram_hz);
    }
    km_roofline_place(&kernel->facts->launch, kernel->gpu,
                      analysis->profile->sources[kernel->facts->source].cache == KM_CACHE_WARM,
                      kernel->roofline);
}

void km_model_result(struct km_analysis *analysis, struct km_result *kernel)
{
    model_alone(analysis, kernel);
    place(analysis, kernel);
}

int km_longest_first(const struct km_result *a, const struct km_result *b)
{
    const double ours = round(1e12 * fmax(a->seconds.total, -1));
    const double theirs = round(1e12 * fmax(b->seconds.total, -1));
    if (ours != theirs)
        return ours < theirs ? 1 : -1;
    /* Equal times rank the same whichever way the kernels were read. */
    int order = ours < 0 ? 0 : strcmp(a->facts->name, b->facts->name);
    if (ours >= 0 && !order)
        order = memcmp(&a->facts->launch, &b->facts->launch, sizeof a->facts->launch);
    return order ? order : KM_ORDER(a->index, b->index);
}

static int compare_results(const void *a, const void *b)
{
    return km_longest_first(a, b);
}

void km_model_results(struct km_analysis *analysis)
{
    bool timed = false;
    for (size_t i = 0; i < analysis->count; i++) {
        analysis->results[i].index = i;
        model_alone(analysis, &analysis->results[i]);
        timed |= analysis->results[i].seconds.launches > 0;
    }
    find_clocks(analysis);
    if (timed)
        qsort(analysis->results, analysis->count, sizeof *analysis->results, compare_results);
    for (size_t i = 0; i < analysis->count; i++) {
        analysis->results[i].index = i;
        place(analysis, &analysis->results[i]);
    }
}
