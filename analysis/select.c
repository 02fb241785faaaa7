#include "analysis/select.h"

#include <limits.h>
#include <stdlib.h>

#include "devices/match.h"
#include "model/device.h"
#include "model/profile/names.h"
#include "support/pattern.h"
#include "support/units.h"

struct filter {
    struct km_pattern *kernels;
    size_t kernel_count;
    struct km_pattern process, range; /* with NULL text when not given */
};

/* The tests, in the order in which a kernel meets them. */
enum test { BY_NAME, BY_PROCESS, BY_RANGE, BY_DEVICE, PASSED };

static bool filter_init(struct filter *filter, const struct km_selection *selection,
                        struct km_error *error)
{
    *filter = (struct filter){0};
    for (size_t i = 0; i < selection->kernel_count; i++)
        if (!km_pattern_init(KM_APPEND(filter->kernels, filter->kernel_count),
                             selection->kernels[i], error))
            return false;
    return (!selection->process || km_pattern_init(&filter->process, selection->process, error)) &&
           (!selection->range || km_pattern_init(&filter->range, selection->range, error));
}

static void filter_free(struct filter *filter)
{
    for (size_t i = 0; i < filter->kernel_count; i++)
        km_pattern_free(&filter->kernels[i]);
    free(filter->kernels);
    km_pattern_free(&filter->process);
    km_pattern_free(&filter->range);
}

/* The short name is tried too, since it is the one that users copy from a table. */
static bool name_matches(const struct filter *filter, const char *name, const char *mangled)
{
    char short_name[KM_SHORT_NAME_BYTES] = "";
    if (filter->kernel_count)
        km_short_name(name, short_name);
    for (size_t i = 0; i < filter->kernel_count; i++) {
        const struct km_pattern *pattern = &filter->kernels[i];
        if (km_pattern_matches(pattern, name) || km_pattern_matches(pattern, short_name) ||
            km_pattern_matches(pattern, mangled))
            return true;
    }
    return !filter->kernel_count;
}

static bool process_matches(const struct km_pattern *pattern, const struct km_kernel *kernel)
{
    int rank;
    struct km_error not_a_rank;
    if (kernel->rank != KM_UNKNOWN && km_parse_int(pattern->text, 0, INT_MAX, &rank, &not_a_rank))
        return kernel->rank == rank;
    return km_pattern_matches(pattern, kernel->process);
}

static bool device_matches(const struct km_query *query, const struct km_device *gpu)
{
    bool matches = query->use != KM_SELECT || !query->device_count;
    for (size_t i = 0; !matches && i < query->device_count; i++)
        matches = !km_device_contradiction(gpu, &query->devices[i]);
    return matches;
}

static enum test first_failed(const struct filter *filter, const struct km_query *query,
                              const struct km_kernel *kernel, const struct km_device *gpu)
{
    if (!name_matches(filter, kernel->name, kernel->mangled))
        return BY_NAME;
    if (filter->process.text && !process_matches(&filter->process, kernel))
        return BY_PROCESS;
    if (filter->range.text && !km_pattern_matches(&filter->range, kernel->range))
        return BY_RANGE;
    return device_matches(query, gpu) ? PASSED : BY_DEVICE;
}

/*
 * An operator goes with its kernels. If the names matched no kernel they may be those of operators,
 * whose kernels then go with them.
 */
static enum test select_operators(struct km_analysis *analysis, const struct km_part *part,
                                  const struct filter *filter, bool by_name,
                                  struct km_selected *selected)
{
    const struct km_operators *operators = &analysis->profile->operators;
    const struct filter nameless = {.process = filter->process, .range = filter->range};
    enum test furthest = BY_NAME;
    for (size_t i = 0; i < operators->count; i++) {
        const struct km_operator *op = &operators->items[i];
        bool named = by_name ? op->calls.name && name_matches(filter, op->calls.name, NULL)
                             : !filter->kernel_count;
        if (!km_part_has(part, op->calls.source))
            continue;
        for (size_t k = 0; !by_name && k < op->kernel_count; k++)
            named |= selected->kernels[op->kernels[k].kernel];
        const enum test test = named ? first_failed(&nameless, &part->query, &op->calls,
                                                    &analysis->devices[op->calls.device])
                                     : BY_NAME;
        selected->operators[i] = test == PASSED;
        analysis->operators_named |= by_name && test == PASSED;
        for (size_t k = 0; by_name && test == PASSED && k < op->kernel_count; k++)
            selected->kernels[op->kernels[k].kernel] = true;
        furthest = by_name && op->kernel_count && test > furthest ? test : furthest;
    }
    return furthest;
}

/* Returns the furthest that any kernel or function got. */
static enum test select_part(struct km_analysis *analysis, const struct km_part *part,
                             const struct filter *filter, struct km_selected *selected)
{
    const struct km_profile *profile = analysis->profile;
    enum test furthest = BY_NAME;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct km_kernel *kernel = &profile->kernels[i];
        if (!km_part_has(part, kernel->source))
            continue;
        const enum test test =
            first_failed(filter, &part->query, kernel, &analysis->devices[kernel->device]);
        selected->kernels[i] = test == PASSED;
        furthest = test > furthest ? test : furthest;
    }
    for (size_t i = 0; i < profile->function_count; i++) {
        const struct km_function *function = &profile->functions[i];
        if (!km_part_has(part, function->source))
            continue;
        selected->functions[i] =
            !function->mangled || name_matches(filter, function->name, function->mangled);
        if (selected->functions[i] && (function->mangled || !filter->kernel_count))
            furthest = PASSED;
    }
    const bool by_name = filter->kernel_count && furthest == BY_NAME;
    const enum test operators = select_operators(analysis, part, filter, by_name, selected);
    return by_name ? operators : furthest;
}

static bool blame(struct km_analysis *analysis, const struct km_query *query, enum test test,
                  struct km_error *error)
{
    const struct km_selection *selection = &query->selection;
    if (test == BY_DEVICE)
        return km_refuse(analysis, "no_kernel_on_device", error,
                         "no kernel ran on %s: the input's GPU is %s",
                         km_device_title(query->devices), km_device_title(analysis->devices));
    if (test == BY_RANGE)
        return km_refuse(analysis, "no_kernel_in_range", error,
                         "no kernel matches the range \"%s\"", selection->range);
    if (test == BY_PROCESS)
        return km_refuse(analysis, "no_kernel_in_process", error,
                         "no kernel matches the process \"%s\"", selection->process);
    return !selection->kernel_count ||
           km_refuse(analysis, "no_kernel_of_name", error, "no kernel matches the name \"%s\"",
                     *selection->kernels);
}

static void note_left_out(struct km_analysis *analysis, const struct km_selected *selected)
{
    const struct km_selection *selection = &analysis->parts->query.selection;
    size_t all = 0;
    size_t kept = 0;
    for (size_t i = 0; i < analysis->profile->kernel_count; i++) {
        all += analysis->profile->kernels[i].launches;
        kept += selected->kernels[i] ? analysis->profile->kernels[i].launches : 0;
    }
    if ((selection->range || selection->process) && kept < all)
        km_analysis_add_caveat(
            analysis, "some_launches",
            "showing %zu of %zu launches; any transfers are those of the whole run", kept, all);
}

bool km_select(struct km_analysis *analysis, struct km_selected *selected, struct km_error *error)
{
    const struct km_profile *profile = analysis->profile;
    selected->kernels = km_arena_alloc(&analysis->arena, profile->kernel_count, sizeof(bool));
    selected->functions = km_arena_alloc(&analysis->arena, profile->function_count, sizeof(bool));
    selected->operators = km_arena_alloc(&analysis->arena, profile->operators.count, sizeof(bool));
    analysis->selected_operators = selected->operators;
    const struct km_part *best = analysis->parts;
    enum test furthest = BY_NAME;
    for (const struct km_part *part = best; part < analysis->parts + analysis->part_count; part++) {
        struct filter filter;
        const bool sound = filter_init(&filter, &part->query.selection, error);
        const enum test test = sound ? select_part(analysis, part, &filter, selected) : BY_NAME;
        filter_free(&filter);
        if (!sound)
            return false;
        best = test > furthest ? part : best;
        furthest = test > furthest ? test : furthest;
    }
    if (furthest != PASSED && profile->kernel_count + profile->function_count)
        return blame(analysis, &best->query, furthest, error);
    note_left_out(analysis, selected);
    return true;
}
