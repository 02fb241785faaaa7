#include "analysis/launches/plan.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/launches/compiled.h"
#include "model/profile/code.h"
#include "support/text.h"

enum { ASSUMED_REGISTERS = 32 }; /* the most that never limit occupancy */

/* Launches that differ in nothing once the query applies are checked once. */
static void add_if_new(const struct km_launch_plan *plan, struct km_index *seen,
                       const struct km_kernel *kernel, int device)
{
    struct km_analysis *analysis = plan->analysis;
    const size_t before = seen->count;
    const size_t first = analysis->count;
    km_add_what_if(plan, kernel, device);
    if (analysis->count == first)
        return;
    struct {
        const char *name;
        int source, device;
        struct km_launch launch;
    } key;
    memset(&key, 0, sizeof key);
    key.name = kernel->name;
    key.source = kernel->source;
    key.device = device;
    key.launch = analysis->results[first].facts->launch;
    if (km_index_add(seen, &key, sizeof key) < before)
        analysis->count = first;
}

/* The kernels that were measured on, or saved for, this device; with KM_UNKNOWN, any device. */
static void add_own_kernels(const struct km_launch_plan *plan, int device)
{
    struct km_index seen = {0};
    for (size_t i = 0; i < plan->kernel_count; i++) {
        const struct km_kernel *kernel = plan->kernels[i];
        if (device != KM_UNKNOWN && kernel->device != device)
            continue;
        if (km_query_changes_launch(plan->query))
            add_if_new(plan, &seen, kernel, kernel->device);
        else
            km_analysis_add_kernel(plan->analysis, kernel);
    }
    km_index_free(&seen);
}

/* How well a kernel stands for its function on a device. 0 for code that the device cannot load. */
static int fitness(const struct km_analysis *analysis, const struct km_kernel *kernel, int device)
{
    if (kernel->device == device)
        return INT_MAX;
    if (!kernel->code)
        return 1;
    return kernel->code->architecture
               ? km_code_preference(kernel->code, analysis->devices[device].compute_capability)
               : 0;
}

static size_t name_number(struct km_index *names, const struct km_kernel *kernel)
{
    const intptr_t key[] = {(intptr_t)kernel->name, kernel->source};
    return km_index_add(names, key, sizeof key);
}

/* What if the input's other kernels ran on this device? With `only_compiled`, those of binaries. */
static void add_moved_kernels(const struct km_launch_plan *plan, int device, bool only_compiled)
{
    struct km_index names = {0};
    struct km_index seen = {0};
    int *fittest = km_alloc(plan->kernel_count, sizeof *fittest);
    for (size_t i = 0; i < plan->kernel_count; i++) {
        int *best = &fittest[name_number(&names, plan->kernels[i])];
        const int fit = fitness(plan->analysis, plan->kernels[i], device);
        *best = fit > *best ? fit : *best;
    }
    for (size_t i = 0; i < plan->kernel_count; i++) {
        struct km_kernel kernel = *plan->kernels[i];
        const int fit = fitness(plan->analysis, &kernel, device);
        if (fit != fittest[name_number(&names, &kernel)] || fit == INT_MAX ||
            (only_compiled && !kernel.code))
            continue;
        if (!fit) {
            kernel.code = NULL;
            kernel.launch = km_unknown_launch;
        }
        add_if_new(plan, &seen, &kernel, device);
    }
    free(fittest);
    km_index_free(&names);
    km_index_free(&seen);
}

static const struct km_kernel *typed_launch(struct km_analysis *analysis, int source)
{
    struct km_kernel kernel = {.name = KM_TYPED_LAUNCH,
                               .source = source,
                               .device = KM_UNKNOWN,
                               .launch = km_unknown_launch,
                               .registers_assumed = true};
    kernel.launch.registers = ASSUMED_REGISTERS;
    kernel.launch.static_shared = kernel.launch.dynamic_shared = 0;
    kernel.launch.barriers = 1;
    return km_arena_copy(&analysis->arena, &kernel, 1, sizeof kernel);
}

static void note_symbol(struct km_launch_plan *plan, const char **first, const char *symbol)
{
    plan->several |= *first && symbol && symbol != *first;
    *first = *first ? *first : symbol;
}

static struct km_launch_plan gather(struct km_analysis *analysis, const struct km_part *part,
                                    const struct km_selected *selected)
{
    const struct km_profile *profile = analysis->profile;
    struct km_launch_plan plan = {analysis, &part->query};
    const char *first = NULL;
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (selected->kernels[i] && km_part_has(part, profile->kernels[i].source)) {
            *KM_APPEND(plan.kernels, plan.kernel_count) = &profile->kernels[i];
            note_symbol(&plan, &first, profile->kernels[i].mangled);
        }
    for (size_t i = 0; i < profile->function_count; i++)
        if (selected->functions[i] && km_part_has(part, profile->functions[i].source)) {
            *KM_APPEND(plan.functions, plan.function_count) = &profile->functions[i];
            note_symbol(&plan, &first, profile->functions[i].mangled);
        }
    if (!plan.kernel_count && !plan.function_count && part->query.device_count &&
        km_query_changes_launch(&part->query) &&
        km_text_equal(profile->sources[part->first_source].format, KM_TYPED_FORMAT))
        *KM_APPEND(plan.kernels, plan.kernel_count) = typed_launch(analysis, part->first_source);
    return plan;
}

static void add_for_asked_devices(const struct km_launch_plan *plan, const struct km_asked *asked)
{
    for (size_t i = 0; i < plan->query->device_count; i++) {
        size_t twin = 0;
        while (asked[twin].index != asked[i].index)
            twin++;
        if (twin < i)
            continue;
        add_own_kernels(plan, asked[i].index);
        add_moved_kernels(plan, asked[i].index, asked[i].own != KM_UNKNOWN);
        km_add_functions_for(plan, asked[i].index);
    }
}

static bool plan_part(const struct km_launch_plan *plan, const struct km_asked *asked,
                      struct km_error *error)
{
    const struct km_query *query = plan->query;
    struct km_analysis *analysis = plan->analysis;
    const double swept = km_query_launches(query);
    const bool stays =
        query->use == KM_CHECK_CODE && plan->kernel_count && km_kernel_has_run(*plan->kernels);
    if (swept > KM_MOST_SWEPT_LAUNCHES)
        return km_refuse(analysis, "large_sweep", error,
                         "the sweep has %.0f launches, and the limit is %d", swept,
                         KM_MOST_SWEPT_LAUNCHES);
    if (stays && km_query_changes_launch(query))
        return km_refuse(analysis, "run_is_fixed", error,
                         "a measured run can be compared only with the launches that it had");
    bool moves = query->device_count > 0;
    for (size_t i = 0; stays && i < query->device_count; i++)
        moves &= !asked[i].contradiction;
    if (moves)
        add_for_asked_devices(plan, asked);
    else
        add_own_kernels(plan, KM_UNKNOWN);
    if (!moves && !km_add_functions_as_compiled(plan, error))
        return false;
    return swept == 1 || analysis->count <= KM_MOST_SWEPT_LAUNCHES ||
           km_refuse(analysis, "many_sweeps", error, "the sweep has over %d launches in all",
                     KM_MOST_SWEPT_LAUNCHES);
}

bool km_plan_launches(struct km_analysis *analysis, const struct km_selected *selected,
                      struct km_error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < analysis->part_count; i++) {
        const struct km_launch_plan plan = gather(analysis, &analysis->parts[i], selected);
        ok = plan_part(&plan, analysis->parts[i].asked, error);
        free(plan.kernels);
        free(plan.functions);
    }
    return ok && (analysis->count || km_fail(error, "%s holds no kernels to check",
                                             analysis->profile->sources[0].file));
}
