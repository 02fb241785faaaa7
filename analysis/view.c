#include "analysis/view.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/operators.h"
#include "analysis/results.h"
#include "analysis/source.h"
#include "model/profile/names.h"
#include "support/sort.h"

/* What the members of a group share. It is compared as bytes. */
struct group_key {
    const void *name, *process, *alone;
    int source, device;
    struct km_launch launch;
};

bool km_grouping_mixes_shapes(enum km_grouping grouping)
{
    return grouping == KM_BY_NAME || grouping == KM_BY_BASE_NAME;
}

static void make_key(struct km_index *base_names, const struct km_kernel *kernel,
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
        key->name = km_index_key(base_names, km_index_add(base_names, base.text, base.length));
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
    if (merged->rank != kernel->rank)
        merged->rank = KM_UNKNOWN;
    if (memcmp(&merged->launch, &kernel->launch, sizeof kernel->launch) != 0)
        merged->launch = km_unknown_launch;
}

struct km_result *km_kernels_merge(struct km_analysis *analysis,
                                   const struct km_result *const *members, size_t count)
{
    struct km_arena *arena = &analysis->arena;
    size_t durations = 0;
    size_t samples = 0;
    for (size_t i = 0; i < count; i++) {
        durations += members[i]->facts->duration_count;
        samples += members[i]->facts->sample_count;
    }
    struct km_result *merged = km_arena_copy(arena, members[0], 1, sizeof *merged);
    struct km_kernel *facts = km_arena_copy(arena, merged->facts, 1, sizeof *facts);
    merged->facts = facts;
    facts->durations_ns = km_arena_alloc(arena, durations, sizeof(double));
    facts->samples = km_arena_alloc(arena, samples, sizeof(struct km_sample));
    facts->launches = facts->duration_count = facts->sample_count = 0;
    facts->summary = (struct km_summary){0};
    for (size_t i = 0; i < count; i++) {
        absorb(facts, members[i]->facts);
        merged->ranks_merged |= members[i]->facts->rank != members[0]->facts->rank;
    }
    facts->listing = km_listings_merge(members, count, arena);
    km_model_result(analysis, merged);
    /* Each shape has its own counters, so no one point stands for them all. */
    if (merged->roofline && !facts->launch.block[0] && members[0]->facts->launch.block[0])
        merged->roofline->mixed = true;
    return merged;
}

static int by_rank(const void *a, const void *b)
{
    const struct km_result *ours = *(const struct km_result *const *)a;
    const struct km_result *theirs = *(const struct km_result *const *)b;
    return KM_ORDER(ours->facts->rank, theirs->facts->rank);
}

/* Reorders the members. */
static void spread_over_ranks(struct km_group *group, const struct km_result **members,
                              size_t count)
{
    qsort(members, count, sizeof *members, by_rank);
    double seconds = 0;
    for (size_t i = 0; i < count && members[i]->facts->rank != KM_UNKNOWN; i++) {
        seconds += fmax(members[i]->seconds.total, 0);
        if (i + 1 < count && members[i + 1]->facts->rank == members[i]->facts->rank)
            continue;
        group->ranks++;
        group->rank_min_seconds = fmin(group->rank_min_seconds, seconds);
        group->rank_max_seconds = fmax(group->rank_max_seconds, seconds);
        seconds = 0;
    }
}

/* Of launches unlike the counted ones, all the time may be to save. */
static struct km_figure most_saving(const struct km_result *kernel)
{
    if (kernel->op)
        return km_operator_saving(kernel);
    const struct km_roofline *roofline = kernel->roofline;
    if (!roofline)
        return KM_NO_FIGURE;
    const struct km_figure needed = km_widen(km_scaled(roofline->utilisation, roofline->spoken_for),
                                             roofline->spoken_for < 0.99 ? KM_AT_LEAST : KM_EXACT);
    return km_scaled(km_minus(km_constant(1), needed), kernel->seconds.total);
}

static struct km_group make_group(struct km_analysis *analysis, const struct km_result **members,
                                  size_t count, enum km_grouping grouping)
{
    struct km_group group = {members[0], .rank_min_seconds = NAN, .rank_max_seconds = NAN};
    if (count > 1) {
        struct km_result *merged = km_kernels_merge(analysis, members, count);
        if (grouping == KM_BY_BASE_NAME && !merged->facts->mangled) {
            const struct km_substring base = km_base_name(merged->facts->name);
            struct km_kernel *renamed =
                km_arena_copy(&analysis->arena, merged->facts, 1, sizeof *renamed);
            renamed->name = merged->label =
                km_arena_format(&analysis->arena, "%.*s", (int)base.length, base.text);
            merged->facts = renamed;
        }
        group.kernel = merged;
    }
    group.most_saving = most_saving(group.kernel);
    if (count > 1 && km_grouping_mixes_shapes(grouping)) {
        if (km_known(group.most_saving.value))
            group.most_saving = km_constant(0);
        for (size_t i = 0; i < count; i++) {
            const struct km_figure all =
                km_widen(km_constant(members[i]->seconds.total), KM_AT_MOST);
            const struct km_figure part = km_first_known(most_saving(members[i]), all);
            group.most_saving = km_plus(group.most_saving, km_first_known(part, km_constant(0)));
        }
    }
    spread_over_ranks(&group, members, count);
    return group;
}

static int compare_groups(const void *a, const void *b)
{
    return km_longest_first(((const struct km_group *)a)->kernel,
                            ((const struct km_group *)b)->kernel);
}

struct km_view km_view_of(struct km_analysis *analysis, enum km_grouping grouping)
{
    size_t count = analysis->count;
    const struct km_result *results =
        grouping == KM_BY_OPERATOR ? km_operator_results(analysis, &count) : analysis->results;
    struct members {
        const struct km_result **kernels;
        size_t count;
    } *members = km_alloc(count, sizeof *members);
    struct km_index keys = {0};
    struct km_index base_names = {0};
    for (size_t i = 0; i < count; i++) {
        struct group_key key;
        make_key(&base_names, results[i].facts, grouping, &key);
        struct members *group = &members[km_index_add(&keys, &key, sizeof key)];
        *KM_APPEND(group->kernels, group->count) = &results[i];
    }

    struct km_view view = {analysis,
                           km_arena_alloc(&analysis->arena, keys.count, sizeof *view.groups),
                           keys.count, 0, grouping == KM_BY_OPERATOR};
    for (size_t i = 0; i < view.count; i++) {
        view.groups[i] = make_group(analysis, members[i].kernels, members[i].count, grouping);
        view.seconds += fmax(view.groups[i].kernel->seconds.total, 0);
        free(members[i].kernels);
    }
    qsort(view.groups, view.count, sizeof *view.groups, compare_groups);
    free(members);
    km_index_free(&keys);
    km_index_free(&base_names);
    return view;
}

/* With no counters, all of a kernel's time may be to save. Even a busy one might do less work. */
static double at_stake(const struct km_group *group)
{
    const double total = km_or_zero(group->kernel->seconds.total);
    return fmax(km_either(group->most_saving.value, total), 0.05 * total);
}

static int most_at_stake_first(const void *a, const void *b)
{
    const struct km_group *ours = a;
    const struct km_group *theirs = b;
    if (at_stake(ours) != at_stake(theirs))
        return at_stake(ours) < at_stake(theirs) ? 1 : -1;
    return km_longest_first(ours->kernel, theirs->kernel);
}

struct km_view km_view_by_stake(struct km_analysis *analysis, enum km_grouping grouping)
{
    const struct km_view view = km_view_of(analysis, grouping);
    qsort(view.groups, view.count, sizeof *view.groups, most_at_stake_first);
    return view;
}

double km_view_share(const struct km_view *view, double seconds)
{
    return km_only_if(!view->analysis->profile->incomplete, seconds / view->seconds);
}
