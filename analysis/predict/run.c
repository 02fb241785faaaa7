#include "analysis/predict/run.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/predict/shapes.h"
#include "model/operators/work.h"
#include "model/unknown.h"
#include "support/sort.h"

/* What is the same for every target. */
struct inputs {
    const struct km_view *view;
    const struct km_device **gpus; /* these two are by the view's rows */
    struct km_demand *demands;
    struct km_kernel_rows rows;   /* of a view of kernels */
    const struct inputs *kernels; /* for a view of operators, those of its kernels */
};

static void set_launch(const struct km_query *query, int number, struct km_target *target)
{
    const struct km_override *set = query->launch;
    int values[KM_SWEPT_AXES];
    km_query_values(query, number, values);
    const int flat[] = {values[KM_SWEPT_BLOCK], 1, 1};
    if (set[KM_SET_BLOCK].given)
        memcpy(target->block, set[KM_SET_BLOCK].values.step ? flat : set[KM_SET_BLOCK].dimensions,
               sizeof flat);
    target->registers = set[KM_SET_REGISTERS].given ? values[KM_SWEPT_REGISTERS] : 0;
    target->has_shared = set[KM_SET_SHARED].given;
    target->has_dynamic_shared = set[KM_SET_DYNAMIC_SHARED].given;
    target->shared_bytes = values[KM_SWEPT_SHARED];
}

struct km_target *km_targets_of(const struct km_query *query, const struct km_target *clocks,
                                struct km_arena *arena, size_t *count)
{
    const size_t launches = (size_t)fmin(km_query_launches(query), KM_MOST_TARGETS + 1);
    *count = launches * (query->device_count ? query->device_count : 1);
    struct km_target *targets = km_arena_alloc(arena, *count, sizeof *targets);
    for (size_t i = 0; i < *count; i++) {
        struct km_target *target = &targets[i];
        *target = *clocks;
        set_launch(query, (int)(i % launches), target);
        target->device = query->device_count ? &query->devices[i / launches] : NULL;
        /* With nothing else to ask, the question is how fast it runs outside the profiler. */
        const bool asks =
            target->sm_hz > 0 || target->dram_hz > 0 || km_target_changes_launch(target);
        target->nominal_clocks = target->device || !asks;
    }
    return targets;
}

static bool check_target(struct km_analysis *analysis, const struct km_target *target,
                         struct km_error *error)
{
    const struct km_device *device = target->device;
    if (!device)
        return true;
    const char *lacking = !device->sm_count                      ? "SM count"
                          : !(device->sm_hz + target->sm_hz > 0) ? "clock"
                          : !km_known(km_nominal_roofs(device).bandwidth[KM_DRAM])
                              ? "DRAM bandwidth"
                          : target->dram_hz > 0 && !(device->dram_hz > 0) ? "memory clock"
                                                                          : NULL;
    return !lacking ||
           km_refuse(analysis, "bare_target", error,
                     "%s has no %s, so no time can be predicted on it", device->id, lacking);
}

/* Each is completed once. A kernel that was given only some SMs has a GPU of its own. */
static void find_gpus(const struct km_view *view, const struct km_device **gpus)
{
    struct km_index seen = {0};
    const struct km_device **completed = km_alloc(view->count, sizeof *completed);
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        const int key[] = {kernel->facts->device, kernel->gpu->sm_count};
        const struct km_device **gpu = &completed[km_index_add(&seen, key, sizeof key)];
        if (!*gpu) {
            const struct km_device device = km_device_for_prediction(kernel->gpu);
            *gpu = km_arena_copy(&view->analysis->arena, &device, 1, sizeof device);
        }
        gpus[i] = *gpu;
    }
    km_index_free(&seen);
    free(completed);
}

static struct inputs inputs_of(const struct km_view *view)
{
    struct inputs inputs = {view, km_alloc(view->count, sizeof *inputs.gpus),
                            km_alloc(view->count, sizeof *inputs.demands)};
    find_gpus(view, inputs.gpus);
    for (size_t i = 0; i < view->count; i++)
        inputs.demands[i] = km_demand_of(view->groups[i].kernel);
    if (!view->of_operators) {
        inputs.rows = km_kernel_rows_of(view);
        km_lend_shapes(view, &inputs.rows, inputs.demands);
    }
    return inputs;
}

static void inputs_free(struct inputs *inputs)
{
    km_kernel_rows_free(&inputs->rows);
    free(inputs->demands);
    free(inputs->gpus);
}

static bool is_communication(const struct km_result *kernel)
{
    if (kernel->op)
        return kernel->op->kind == KM_OP_COMMUNICATION || kernel->op->kind == KM_OP_TRANSFER ||
               !(kernel->op->kernel_seconds > 0);
    return km_kernel_activity(kernel->facts->name) == KM_COMMUNICATION;
}

static struct km_prediction predict_row(const struct inputs *inputs, size_t row,
                                        const struct km_target *target)
{
    const struct km_result *kernel = inputs->view->groups[row].kernel;
    if (is_communication(kernel))
        return (struct km_prediction){kernel, .forecast = {NAN, NAN, NAN},
                                      .doubts = 1U << KM_DOUBT_COMMUNICATION};
    return km_predict_kernel(kernel, &inputs->demands[row], inputs->gpus[row], target);
}

/* An operator whose work is unknown takes what its kernels take, as does any with another launch.
 */
static void predict_rows(const struct inputs *inputs, const struct km_target *target,
                         struct km_prediction *rows)
{
    const struct inputs *inner = inputs->kernels;
    struct km_prediction *kernels = km_alloc(inner ? inner->view->count : 0, sizeof *kernels);
    for (size_t i = 0; inner && i < inner->view->count; i++)
        kernels[i] = predict_row(inner, i, target);
    for (size_t i = 0; i < inputs->view->count; i++) {
        const struct km_result *row = inputs->view->groups[i].kernel;
        const bool by_kernels = inner && !is_communication(row) &&
                                (!km_has_usable_work(row->op) || km_target_changes_launch(target));
        rows[i] = by_kernels
                      ? km_predict_by_kernels(inputs->view->analysis, row, &inner->rows, kernels)
                      : predict_row(inputs, i, target);
    }
    free(kernels);
}

static bool is_unscaled(const struct km_prediction *row)
{
    return row->doubts & 1U << KM_DOUBT_COMMUNICATION;
}

/* The kernels' errors mostly share their causes, so their intervals add up. */
static struct km_projection predict_target(const struct inputs *inputs,
                                           const struct km_target *target)
{
    const struct km_view *view = inputs->view;
    struct km_projection projection = {target, .complete = true};
    double by_bound[KM_BOUNDS] = {0};
    projection.rows = km_arena_alloc(&view->analysis->arena, view->count, sizeof *projection.rows);
    predict_rows(inputs, target, projection.rows);
    for (size_t i = 0; i < view->count; i++) {
        const struct km_forecast *forecast = &projection.rows[i].forecast;
        const struct km_result *kernel = view->groups[i].kernel;
        const double launches = (double)kernel->seconds.launches;
        if (!km_known(forecast->seconds)) {
            projection.complete &= !(kernel->seconds.total > 0) || is_unscaled(&projection.rows[i]);
            continue;
        }
        projection.covered += km_or_zero(kernel->seconds.total);
        projection.seconds += launches * forecast->seconds;
        projection.low += launches * forecast->low;
        projection.high += launches * forecast->high;
        by_bound[forecast->bound] += launches * forecast->seconds;
    }
    for (enum km_bound bound = 0; bound < KM_BOUNDS; bound++)
        projection.bound = by_bound[bound] > projection.seconds / 2 ? bound : projection.bound;
    if (!(projection.covered > 0))
        projection.seconds = projection.low = projection.high = NAN;
    return projection;
}

/* Of all the kernels, or NaN if some are from a file that has no timeline. */
static double traced_seconds(const struct km_profile *profile)
{
    bool *traced = km_alloc(profile->source_count, sizeof *traced);
    double seconds = 0;
    for (size_t i = 0; i < profile->timeline_count; i++)
        traced[profile->timelines[i].source] = true;
    for (size_t i = 0; km_known(seconds) && i < profile->kernel_count; i++) {
        const struct km_kernel *kernel = &profile->kernels[i];
        if (km_kernel_activity(kernel->name) == KM_KERNELS)
            seconds += traced[kernel->source] ? km_or_zero(km_kernel_times(kernel).total) : NAN;
    }
    free(traced);
    return seconds;
}

/* Kernels that overlap shorten the run by less than their own gain. */
static void find_spans(const struct km_profile *profile, struct km_projections *projections)
{
    const double gpus = km_positive((double)profile->timeline_count);
    double exposed = 0;
    projections->span = projections->idle = 0 / gpus;
    for (size_t i = 0; i < profile->timeline_count; i++) {
        projections->span += profile->timelines[i].span / gpus;
        projections->idle += profile->timelines[i].idle / gpus;
        exposed += profile->timelines[i].exposed[KM_KERNELS] / gpus;
    }
    projections->transfers = projections->span - projections->idle - exposed;
    const double all_kernels = traced_seconds(profile);
    /* Another GPU or clock changes the kernels that were left out too. Another launch does not. */
    const bool all_chosen = projections->view->analysis->count >= profile->kernel_count;
    for (struct km_projection *it = projections->items;
         it < projections->items + projections->count; it++) {
        const struct km_target *target = it->target;
        const bool rest_stays = !target->nominal_clocks && !(target->sm_hz + target->dram_hz > 0);
        it->run_seconds =
            km_only_if(it->complete && (all_chosen || rest_stays),
                       projections->span - (it->covered - it->seconds) * exposed / all_kernels);
    }
}

static int fastest_first(const void *a, const void *b)
{
    const struct km_projection *ours = a;
    const struct km_projection *theirs = b;
    const double gain = km_or_zero(ours->covered / ours->seconds);
    const double other = km_or_zero(theirs->covered / theirs->seconds);
    if (ours->covered != theirs->covered)
        return ours->covered < theirs->covered ? 1 : -1;
    if (gain != other)
        return gain < other ? 1 : -1;
    return KM_ORDER(ours->target, theirs->target);
}

bool km_predict_run(const struct km_view *view, const struct km_target *targets, size_t count,
                    struct km_projections *projections, struct km_error *error)
{
    static const struct km_target nominal = {.nominal_clocks = true};
    struct km_analysis *analysis = view->analysis;
    if (count > KM_MOST_TARGETS || count * view->count > KM_MOST_PREDICTIONS)
        return km_refuse(analysis, "many_sweeps", error,
                         "that is more than %d targets, or more than %d predictions",
                         KM_MOST_TARGETS, KM_MOST_PREDICTIONS);
    for (size_t i = 0; i < count; i++)
        if (!check_target(analysis, &targets[i], error))
            return false;

    const struct km_view kernels =
        view->of_operators ? km_view_of(analysis, KM_BY_SHAPE) : (struct km_view){analysis};
    struct inputs inner = inputs_of(&kernels);
    struct inputs inputs = inputs_of(view);
    inputs.kernels = view->of_operators ? &inner : NULL;
    *projections = (struct km_projections){
        view, km_arena_alloc(&analysis->arena, count, sizeof *projections->items), count};
    projections->nominal = predict_target(&inputs, &nominal);
    for (const struct km_prediction *row = projections->nominal.rows;
         row < projections->nominal.rows + view->count; row++)
        projections->measured += is_unscaled(row) ? 0 : km_or_zero(row->kernel->seconds.total);
    for (size_t i = 0; i < count; i++)
        projections->items[i] = predict_target(&inputs, &targets[i]);
    find_spans(analysis->profile, projections);
    qsort(projections->items, count, sizeof *projections->items, fastest_first);
    inputs_free(&inputs);
    inputs_free(&inner);
    return true;
}
