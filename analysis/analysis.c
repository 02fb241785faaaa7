#include "analysis/analysis.h"

#include <stdlib.h>
#include <string.h>

#include "model/device.h"
#include "model/profile/names.h"
#include "model/roofline/roofline.h"
#include "model/stats/times.h"

static int blocks_with(const struct km_limits *sm, struct km_block block, int more_shared)
{
    block.shared_bytes = (int)fmax(0, (double)block.shared_bytes + more_shared);
    return km_blocks_per_sm(sm, &block);
}

static void model_occupancy(struct km_kernel *kernel, const struct km_device *device)
{
    const struct km_launch *launch = &kernel->launch;
    const struct km_limits *sm = &device->limits;
    const int error = (int)fmin(launch->shared_error, 1 << 20);
    struct km_block block;

    kernel->clusters = KM_UNKNOWN;
    /* A rounded size counts only if no size that it may stand for changes the answer. */
    kernel->has_occupancy = km_device_has_limits(device) && km_launch_block(launch, sm, &block) &&
                            blocks_with(sm, block, error) == blocks_with(sm, block, -error);
    struct km_occupancy *occupancy = &kernel->occupancy;
    *occupancy = kernel->has_occupancy ? km_occupancy_of(sm, &block) : (struct km_occupancy){0};
    if (km_kernel_refusal(kernel, sm) != KM_ACCEPTED) {
        kernel->has_occupancy = true;
        occupancy->blocks_per_sm = occupancy->warps_per_sm = 0;
        occupancy->theoretical = 0;
        occupancy->limiters = 0;
    }
    kernel->expected_occupancy = km_expected_occupancy(device, occupancy, km_volume(launch->grid));
    if (kernel->has_occupancy && launch->cluster[0])
        kernel->clusters = km_resident_clusters(device, occupancy->blocks_per_sm,
                                                (int)fmin(km_volume(launch->cluster), 1 << 20));
}

/* Everything but the roofs, which need the clocks of other kernels. */
static void model_alone(struct km_profile *profile, struct km_kernel *kernel)
{
    const struct km_device *device = &profile->devices[kernel->device];
    kernel->seconds = km_kernel_times(kernel);
    model_occupancy(kernel, device);
    kernel->roofline = NULL;
    if (km_kernel_has_run(kernel)) {
        kernel->roofline = km_arena_alloc(&profile->arena, 1, sizeof *kernel->roofline);
        km_roofline_gather(kernel, device, kernel->roofline);
    }
}

/* The work of the longest kernel that measured a clock, by source and device. */
static const struct km_work **longest_clocked(const struct km_profile *profile,
                                              const struct km_kernel *kernel)
{
    return &profile
                ->clocks[(size_t)kernel->source * profile->device_count + (size_t)kernel->device];
}

static void place(const struct km_profile *profile, struct km_kernel *kernel)
{
    if (!kernel->roofline)
        return;
    struct km_work *work = &kernel->roofline->work;
    const struct km_work *longer = *longest_clocked(profile, kernel);
    if (longer && (isnan(work->sm_hz) ||
                   (work->seconds < KM_RELIABLE_SECONDS && work->seconds < longer->seconds))) {
        work->sm_hz = longer->sm_hz;
        work->dram_hz = longer->dram_hz;
        work->l2_hz = longer->l2_hz;
    }
    km_roofline_place(&kernel->launch, &profile->devices[kernel->device],
                      profile->sources[kernel->source].cache == KM_CACHE_WARM, kernel->roofline);
}

void km_kernel_model(struct km_profile *profile, struct km_kernel *kernel)
{
    model_alone(profile, kernel);
    place(profile, kernel);
}

/* Functions whose short names are alike are numbered. */
static void label_kernels(struct km_profile *profile)
{
    struct km_index names = {0};
    struct km_index short_names = {0};
    const struct km_kernel **firsts = km_alloc(profile->kernel_count, sizeof *firsts);
    int *uses = km_alloc(profile->kernel_count, sizeof *uses);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct km_kernel *kernel = &profile->kernels[i];
        const size_t number = km_index_add(&names, &kernel->name, sizeof kernel->name);
        const struct km_kernel *first = firsts[number];
        if (first) {
            kernel->label = first->label;
            profile->names_recur |=
                kernel->source != first->source || kernel->process != first->process;
            continue;
        }
        char text[KM_SHORT_NAME_BYTES];
        km_short_name(kernel->name, text);
        const int use = ++uses[km_index_add(&short_names, text, strlen(text))];
        kernel->label = use > 1 ? km_arena_format(&profile->arena, "%s #%d", text, use)
                                : km_arena_format(&profile->arena, "%s", text);
        firsts[number] = kernel;
    }
    free(firsts);
    free(uses);
    km_index_free(&names);
    km_index_free(&short_names);
}

int km_longest_first(const struct km_kernel *a, const struct km_kernel *b)
{
    const double ours = round(1e12 * fmax(a->seconds.total, -1));
    const double theirs = round(1e12 * fmax(b->seconds.total, -1));
    if (ours != theirs)
        return ours < theirs ? 1 : -1;
    /* Equal times rank the same whichever way the kernels were read. */
    int order = ours < 0 ? 0 : strcmp(a->name, b->name);
    if (ours >= 0 && !order)
        order = memcmp(&a->launch, &b->launch, sizeof a->launch);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static int compare_kernels(const void *a, const void *b)
{
    return km_longest_first(a, b);
}

void km_profile_model(struct km_profile *profile)
{
    bool timed = false;
    profile->clocks = km_arena_alloc(&profile->arena, profile->source_count * profile->device_count,
                                     sizeof *profile->clocks);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct km_kernel *kernel = &profile->kernels[i];
        kernel->order = i;
        model_alone(profile, kernel);
        timed |= kernel->seconds.launches > 0;
        const struct km_work *work = kernel->roofline ? &kernel->roofline->work : NULL;
        const struct km_work **longest = longest_clocked(profile, kernel);
        if (work && work->sm_hz > 0 && work->seconds > (*longest ? (*longest)->seconds : 0))
            *longest = work;
    }
    for (size_t i = 0; i < profile->kernel_count; i++)
        place(profile, &profile->kernels[i]);
    if (timed)
        qsort(profile->kernels, profile->kernel_count, sizeof *profile->kernels, compare_kernels);
    label_kernels(profile);
}
