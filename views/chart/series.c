#include "views/chart/series.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/rename.h"
#include "support/sort.h"

static const struct km_result **add_member(struct km_sheet *sheet, struct cast *cast)
{
    const struct km_result **steps = km_arena_alloc(&sheet->arena, cast->run_count, sizeof *steps);
    cast->members[cast->count++].steps = steps;
    return steps;
}

/* Each member is its last step, and its share is of that step's run. */
static struct cast finished(struct cast cast)
{
    double *totals = km_alloc(cast.run_count, sizeof *totals);
    for (size_t i = 0; i < cast.count; i++)
        for (size_t run = 0; run < cast.run_count; run++)
            totals[run] +=
                cast.members[i].steps[run] ? fmax(cast.members[i].steps[run]->seconds.total, 0) : 0;
    for (struct cast_member *member = cast.members; member < cast.members + cast.count; member++)
        for (size_t run = 0; run < cast.run_count; run++)
            if (member->steps[run]) {
                member->kernel = member->steps[run];
                member->share = fmax(member->kernel->seconds.total / totals[run], 0);
            }
    free(totals);
    cast.noun = cast.count && cast.members->kernel->op ? "operator" : "kernel";
    cast.several_wholes = true;
    return cast;
}

static struct cast empty_series(struct km_sheet *sheet, const struct km_analysis *analysis,
                                size_t most, const char *const *runs, size_t run_count)
{
    return (struct cast){analysis, km_arena_alloc(&sheet->arena, most, sizeof(struct cast_member)),
                         .runs = runs, run_count};
}

struct cast series_of_pairs(struct km_sheet *sheet, const struct km_analysis *analysis,
                            const struct km_pair *pairs, size_t count, const char *const names[2])
{
    struct cast cast = empty_series(sheet, analysis, count, names, 2);
    for (size_t i = 0; i < count; i++) {
        const struct km_result **steps = add_member(sheet, &cast);
        steps[0] = pairs[i].base;
        steps[1] = pairs[i].new;
    }
    return finished(cast);
}

/* Where the profile first has the kernel, which for one run is the order of their launches. */
static size_t position(const struct km_profile *profile, const struct km_kernel *facts)
{
    size_t i = 0;
    for (const struct km_kernel *entry = profile->kernels; i < profile->kernel_count; i++, entry++)
        if (entry->name == facts->name && entry->typed == facts->typed &&
            memcmp(&entry->launch, &facts->launch, sizeof facts->launch) == 0)
            break;
    return i;
}

static int as_read(const void *a, const void *b, void *profile)
{
    const size_t ours = position(profile, (*(const struct km_result *const *)a)->facts);
    const size_t theirs = position(profile, (*(const struct km_result *const *)b)->facts);
    return KM_ORDER(ours, theirs);
}

static struct cast series_of_kernels(struct km_sheet *sheet, const struct km_view *view)
{
    struct cast cast = empty_series(sheet, view->analysis, 1, NULL, view->count);
    const struct km_result **steps = add_member(sheet, &cast);
    for (size_t i = 0; i < view->count; i++)
        steps[i] = view->groups[i].kernel;
    qsort_r(steps, view->count, sizeof *steps, as_read, (void *)view->analysis->profile);
    struct cast plain = empty_series(sheet, view->analysis, view->count, NULL, 1);
    for (; plain.count < view->count; plain.count++)
        plain.members[plain.count].kernel = steps[plain.count];
    cast.runs = cast_names(sheet, &plain, plain.count, true);
    cast.kernels_are_runs = true;
    return finished(cast);
}

/* The view's kernels from each source that has any. */
static struct km_view *split(struct km_sheet *sheet, const struct km_view *view, size_t *count)
{
    struct km_view *runs = NULL;
    struct km_group *groups = km_arena_alloc(&sheet->arena, view->count, sizeof *groups);
    for (int source = 0; source < (int)view->analysis->profile->source_count; source++) {
        struct km_view run = {view->analysis, groups};
        for (size_t i = 0; i < view->count; i++)
            if (view->groups[i].kernel->facts->source == source)
                run.groups[run.count++] = view->groups[i];
        groups += run.count;
        if (run.count)
            *KM_APPEND(runs, *count) = run;
    }
    return runs;
}

/* Goes back one run. A kernel that has no later self starts a member of its own. */
static void trace_back(struct km_sheet *sheet, struct cast *cast, const struct km_view *views,
                       size_t run)
{
    struct km_index later = {0};
    const struct km_result ***chains = km_alloc(cast->count, sizeof *chains);
    for (size_t i = 0; i < cast->count; i++)
        if (cast->members[i].steps[run + 1])
            chains[km_index_add(&later, &cast->members[i].steps[run + 1]->index, sizeof(size_t))] =
                (const struct km_result **)cast->members[i].steps;
    size_t count;
    struct km_pair *pairs = km_pair_kernels(&views[run], &views[run + 1], &count);
    for (const struct km_pair *pair = pairs; pair < pairs + count; pair++) {
        const size_t chain =
            pair->new ? km_index_find(&later, &pair->new->index, sizeof(size_t)) : SIZE_MAX;
        if (pair->base)
            (chain < later.count ? chains[chain] : add_member(sheet, cast))[run] = pair->base;
    }
    free(pairs);
    free(chains);
    km_index_free(&later);
}

size_t series_length(const struct km_view *view)
{
    struct km_index sources = {0};
    for (size_t i = 0; i < view->count; i++)
        km_index_add(&sources, &view->groups[i].kernel->facts->source, sizeof(int));
    const size_t count = sources.count;
    km_index_free(&sources);
    return count > 1 ? count : view->count;
}

struct cast series_of(struct km_sheet *sheet, const struct km_view *view)
{
    size_t count = 0;
    struct km_view *views = split(sheet, view, &count);
    if (count < 2) {
        free(views);
        return view->count < 2 ? cast_of(sheet, view, true) : series_of_kernels(sheet, view);
    }
    const char **names = km_arena_alloc(&sheet->arena, count, sizeof *names);
    for (size_t run = 0; run < count; run++)
        names[run] =
            km_run_name(view->analysis, views[run].groups->kernel->facts->source, &sheet->arena);
    struct cast cast = empty_series(sheet, view->analysis, view->count, names, count);
    for (size_t i = 0; i < views[count - 1].count; i++)
        add_member(sheet, &cast)[count - 1] = views[count - 1].groups[i].kernel;
    for (size_t run = count - 1; run-- > 0;)
        trace_back(sheet, &cast, views, run);
    free(views);
    return finished(cast);
}
