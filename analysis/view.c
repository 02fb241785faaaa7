/* Merging a profile's entries into the coarser kernels that commands show. */
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "model/profile/names.h"

/* What the members of a group share. It is compared as bytes. */
struct group_key {
    const void *name, *process, *alone;
    int source, device;
    struct km_launch launch;
};

static void make_key(struct km_profile *profile, const struct km_kernel *kernel,
                     enum km_grouping grouping, struct group_key *key)
{
    memset(key, 0, sizeof *key);
    key->name = kernel->name;
    key->device = kernel->device;
    if (kernel->rank == KM_UNKNOWN) { /* ranks do the same work; other processes need not */
        key->source = kernel->source + 1;
        key->process = kernel->process;
    }
    if (grouping == KM_BY_ENTRY || kernel->typed || !km_kernel_has_run(kernel))
        key->alone = kernel;
    if (grouping == KM_BY_SHAPE)
        key->launch = kernel->launch;
    if (grouping == KM_BY_BASE_NAME) {
        const struct km_substring base = km_base_name(kernel->name);
        key->name =
            km_index_key(&profile->texts, km_index_add(&profile->texts, base.text, base.length));
    }
}

static void absorb(struct km_kernel *merged, const struct km_kernel *kernel)
{
    if (kernel->duration_count)
        memcpy(merged->durations_ns + merged->duration_count, kernel->durations_ns,
               kernel->duration_count * sizeof *kernel->durations_ns);
    if (kernel->sample_count)
        memcpy(merged->samples + merged->sample_count, kernel->samples,
               kernel->sample_count * sizeof *kernel->samples);
    merged->duration_count += kernel->duration_count;
    merged->sample_count += kernel->sample_count;
    merged->launches += kernel->launches;
    km_summary_add(&merged->summary, &kernel->summary);
    if (!merged->typical.metric_count || (merged->typical.warm_up && kernel->typical.metric_count))
        merged->typical = kernel->typical;
    if (merged->name != kernel->name)
        merged->mangled = NULL;
    if (merged->process != kernel->process)
        merged->process = NULL;
    if (merged->range != kernel->range)
        merged->range = NULL;
    merged->ranks_merged |= merged->rank != kernel->rank;
    if (merged->ranks_merged)
        merged->rank = KM_UNKNOWN;
    if (memcmp(&merged->launch, &kernel->launch, sizeof kernel->launch) != 0)
        merged->launch = km_unknown_launch;
}

struct km_kernel *km_kernels_merge(struct km_profile *profile,
                                   const struct km_kernel *const *members, size_t count)
{
    size_t durations = 0;
    size_t samples = 0;
    for (size_t i = 0; i < count; i++) {
        durations += members[i]->duration_count;
        samples += members[i]->sample_count;
    }
    struct km_kernel *merged = km_arena_copy(&profile->arena, members[0], 1, sizeof *merged);
    merged->durations_ns = km_arena_alloc(&profile->arena, durations, sizeof(double));
    merged->samples = km_arena_alloc(&profile->arena, samples, sizeof(struct km_sample));
    merged->launches = merged->duration_count = merged->sample_count = 0;
    merged->summary = (struct km_summary){0};
    for (size_t i = 0; i < count; i++)
        absorb(merged, members[i]);
    km_kernel_model(profile, merged);
    /* Each shape has its own counters, so no one point stands for them all. */
    if (merged->roofline && !merged->launch.block[0] && members[0]->launch.block[0])
        merged->roofline->mixed = true;
    return merged;
}

static int by_rank(const void *a, const void *b)
{
    const struct km_kernel *ours = *(const struct km_kernel *const *)a;
    const struct km_kernel *theirs = *(const struct km_kernel *const *)b;
    return (ours->rank > theirs->rank) - (ours->rank < theirs->rank);
}

/* Reorders the members. */
static void spread_over_ranks(struct km_group *group, const struct km_kernel **members,
                              size_t count)
{
    qsort(members, count, sizeof *members, by_rank);
    double seconds = 0;
    for (size_t i = 0; i < count && members[i]->rank != KM_UNKNOWN; i++) {
        seconds += fmax(members[i]->seconds.total, 0);
        if (i + 1 < count && members[i + 1]->rank == members[i]->rank)
            continue;
        group->ranks++;
        group->rank_min_seconds = fmin(group->rank_min_seconds, seconds);
        group->rank_max_seconds = fmax(group->rank_max_seconds, seconds);
        seconds = 0;
    }
}

static double most_saving(const struct km_kernel *kernel)
{
    const double utilisation = kernel->roofline ? kernel->roofline->utilisation : NAN;
    return kernel->seconds.total * (utilisation > 1 ? 0 : 1 - utilisation);
}

static struct km_group make_group(struct km_profile *profile, const struct km_kernel **members,
                                  size_t count, enum km_grouping grouping)
{
    struct km_group group = {members[0], .rank_min_seconds = NAN, .rank_max_seconds = NAN};
    if (count > 1) {
        struct km_kernel *merged = km_kernels_merge(profile, members, count);
        if (grouping == KM_BY_BASE_NAME && !merged->mangled) {
            const struct km_substring base = km_base_name(merged->name);
            merged->name = merged->label =
                km_arena_format(&profile->arena, "%.*s", (int)base.length, base.text);
        }
        group.kernel = merged;
    }
    group.most_saving = most_saving(group.kernel);
    if (count > 1 && grouping < KM_BY_SHAPE) {
        group.most_saving = NAN;
        for (size_t i = 0; i < count; i++)
            if (!isnan(most_saving(members[i])))
                group.most_saving = fmax(group.most_saving, 0) + most_saving(members[i]);
    }
    spread_over_ranks(&group, members, count);
    return group;
}

static int compare_groups(const void *a, const void *b)
{
    return km_longest_first(((const struct km_group *)a)->kernel,
                            ((const struct km_group *)b)->kernel);
}

struct km_view km_profile_view(struct km_profile *profile, enum km_grouping grouping)
{
    struct members {
        const struct km_kernel **kernels;
        size_t count;
    } *members = km_alloc(profile->kernel_count, sizeof *members);
    struct km_index keys = {0};
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct group_key key;
        make_key(profile, &profile->kernels[i], grouping, &key);
        struct members *group = &members[km_index_add(&keys, &key, sizeof key)];
        *KM_APPEND(group->kernels, group->count) = &profile->kernels[i];
    }

    struct km_view view = {
        profile, km_arena_alloc(&profile->arena, keys.count, sizeof *view.groups), keys.count, 0};
    for (size_t i = 0; i < view.count; i++) {
        view.groups[i] = make_group(profile, members[i].kernels, members[i].count, grouping);
        view.seconds += fmax(view.groups[i].kernel->seconds.total, 0);
        free(members[i].kernels);
    }
    qsort(view.groups, view.count, sizeof *view.groups, compare_groups);
    free(members);
    km_index_free(&keys);
    return view;
}
