#include "analysis/predict/shapes.h"

#include <stdlib.h>
#include <string.h>

#include "model/operators/work.h"

/* A kernel with this share of its operator's time is taken to do the operator's work. */
#define MAIN_SHARE 0.6

struct kernel_key {
    const char *name;
    int device;
    struct km_launch launch;
};

static void make_key(const struct km_kernel *kernel, struct kernel_key *key)
{
    memset(key, 0, sizeof *key);
    key->name = kernel->name;
    key->device = kernel->device;
    key->launch = kernel->launch;
}

struct km_kernel_rows km_kernel_rows_of(const struct km_view *view)
{
    struct km_kernel_rows rows = {.rows = km_alloc(view->count, sizeof *rows.rows)};
    struct kernel_key key;
    for (size_t i = view->count; view->analysis->profile->operators.count && i-- > 0;) {
        make_key(view->groups[i].kernel->facts, &key);
        rows.rows[km_index_add(&rows.keys, &key, sizeof key)] = i;
    }
    return rows;
}

void km_kernel_rows_free(struct km_kernel_rows *rows)
{
    km_index_free(&rows->keys);
    free(rows->rows);
}

static size_t row_of(const struct km_kernel_rows *rows, const struct km_kernel *kernel)
{
    struct kernel_key key;
    make_key(kernel, &key);
    const size_t number = km_index_find(&rows->keys, &key, sizeof key);
    return number == KM_NOT_FOUND ? KM_NOT_FOUND : rows->rows[number];
}

/* Sums over the launches that belong to operators of known work. */
struct lent {
    double launches, seconds, flops, bytes;
    const struct km_operator_work *work;
};

static void lend(const struct km_operator *op, const struct km_operator_work *work,
                 const struct km_operator_kernel *launched, struct lent *lent)
{
    if (launched->ns / 1e9 < MAIN_SHARE * work->kernel_seconds || !km_has_usable_work(work))
        return;
    lent->launches += (double)launched->launches;
    lent->seconds += launched->ns / 1e9;
    lent->flops += (double)op->calls.launches * work->flops.value;
    lent->bytes += (double)op->calls.launches * work->bytes.value;
    lent->work = work;
}

void km_lend_shapes(const struct km_view *view, const struct km_kernel_rows *rows,
                    struct km_demand *demands)
{
    const struct km_profile *profile = view->analysis->profile;
    struct lent *all = km_alloc(view->count, sizeof *all);
    for (size_t i = 0; view->analysis->operator_work && i < profile->operators.count; i++) {
        const struct km_operator *op = &profile->operators.items[i];
        for (const struct km_operator_kernel *it = op->kernels; it < op->kernels + op->kernel_count;
             it++) {
            const size_t row = row_of(rows, &profile->kernels[it->kernel]);
            if (row != KM_NOT_FOUND)
                lend(op, &view->analysis->operator_work[i], it, &all[row]);
        }
    }
    for (size_t i = 0; rows->keys.count && i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        const struct lent *lent = &all[row_of(rows, kernel->facts)];
        struct km_demand *demand = &demands[i];
        if (!lent->work || lent->seconds < kernel->seconds.total / 2 || kernel->declared ||
            kernel->facts->sample_count)
            continue;
        demand->seconds = lent->seconds / lent->launches;
        demand->flops[lent->work->precision] = lent->flops / lent->launches;
        demand->dram_bytes = lent->bytes / lent->launches;
        demand->product = km_operator_kind_multiplies(lent->work->kind);
    }
    free(all);
}

struct km_prediction km_predict_by_kernels(const struct km_analysis *analysis,
                                           const struct km_result *op,
                                           const struct km_kernel_rows *rows,
                                           const struct km_prediction *kernels)
{
    const struct km_operator *calls =
        &analysis->profile->operators.items[op->op - analysis->operator_work];
    struct km_prediction prediction = {op, .forecast = {NAN, NAN, NAN},
                                       .doubts = 1U << KM_DOUBT_COMMUNICATION};
    struct km_forecast sum = {0};
    double measured = 0;
    double longest = 0;
    unsigned doubts = 0;
    for (const struct km_operator_kernel *it = calls->kernels;
         it < calls->kernels + calls->kernel_count; it++) {
        const size_t row = row_of(rows, &analysis->profile->kernels[it->kernel]);
        const double seconds = it->ns / 1e9;
        if (row == KM_NOT_FOUND || !(seconds > 0))
            continue;
        const struct km_prediction *part = &kernels[row];
        const bool waits = part->doubts & 1U << KM_DOUBT_COMMUNICATION;
        const double calls_worth = seconds / part->kernel->seconds.mean;
        sum.seconds += waits ? seconds : calls_worth * part->forecast.seconds;
        sum.low += waits ? seconds : calls_worth * part->forecast.low;
        sum.high += waits ? seconds : calls_worth * part->forecast.high;
        measured += seconds;
        doubts |= waits ? 0 : part->doubts;
        /* It takes after its longest kernel, or after one that was declined. */
        if (!waits && (seconds > longest || !km_known(part->forecast.seconds))) {
            prediction = *part;
            longest = km_known(part->forecast.seconds) ? seconds : INFINITY;
        }
    }
    if (longest == 0)
        return prediction;
    prediction.kernel = op;
    prediction.doubts = doubts & ~(1U << KM_DOUBT_MIXED);
    prediction.forecast =
        (struct km_forecast){sum.seconds / measured * op->seconds.mean,
                             sum.low / measured * op->seconds.mean,
                             sum.high / measured * op->seconds.mean,
                             prediction.forecast.basis,
                             longest > measured / 2 ? prediction.forecast.bound : KM_BOUND_UNKNOWN,
                             prediction.forecast.lacking};
    return prediction;
}
