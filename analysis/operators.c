#include "analysis/operators.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/results.h"
#include "analysis/rules/rules.h"
#include "model/operators/work.h"
#include "support/text.h"

/* For a GPU whose file has no measured pace. */
static const struct km_pace usual_pace = {.launch_cycles = 3000,
                                          .dram_share = 0.85,
                                          .fp32_product_share = 0.75,
                                          .tensor_product_share = 0.75};

/* Attention also takes a softmax between its products. */
#define ATTENTION_PACE 0.8

void km_model_operators(struct km_analysis *analysis)
{
    const struct km_profile *profile = analysis->profile;
    const struct km_operators *operators = &profile->operators;
    struct km_output_sizes sizes = km_output_sizes_find(operators);
    struct km_operator_work *work =
        km_arena_alloc(&analysis->arena, operators->count, sizeof *work);
    for (size_t i = 0; i < operators->count; i++) {
        const struct km_operator *op = &operators->items[i];
        const struct km_device *gpu = &analysis->devices[op->calls.device];
        const struct km_operator_rule *rule =
            km_rules_operator(analysis->query.rules, op->calls.name);
        work[i] = km_operator_work(profile, op, gpu, &sizes, &analysis->arena);
        if (rule)
            km_operator_rule_apply(rule, profile, op, gpu, &work[i]);
    }
    km_output_sizes_free(&sizes);
    analysis->operator_work = work;
}

struct title {
    const char *name, *label;
};

/* Gives one name to the operators that did the same work, and numbers those that look alike. */
struct naming {
    struct km_index looks, works;
    int *uses;            /* by number in `looks` */
    struct title *titles; /* by number in `works` */
};

static struct title title_of(struct naming *naming, const struct km_operator_work *work,
                             struct km_arena *arena)
{
    const char *name = work->name ? work->name : "(no operator)";
    const char *space = work->shapes ? " " : "";
    char *look = km_format("%s%s%s", name, space, *space ? work->shapes : "");
    const size_t number = km_index_add(&naming->looks, look, strlen(look));
    const double key[] = {(double)number, work->kind, work->precision,
                          km_either(work->flops.value, -1), km_either(work->bytes.value, -1)};
    struct title *title = &naming->titles[km_index_add(&naming->works, key, sizeof key)];
    if (!title->name) {
        const int use = ++naming->uses[number];
        const char *suffix = use > 1 ? km_arena_format(arena, " #%d", use) : "";
        static const char *const idle_words[] = {"aten::", "_", "cudnn_", "native_"};
        for (size_t i = 0;
             i < KM_COUNT(idle_words) && work->name && km_text_starts(work->name, "aten::"); i++)
            name += km_text_starts(name, idle_words[i]) ? strlen(idle_words[i]) : 0;
        title->name = km_arena_format(arena, "%s%s", look, suffix);
        title->label = km_arena_format(arena, "%s%s%s%s", name, space,
                                       work->brief_shapes ? work->brief_shapes : "", suffix);
    }
    free(look);
    return *title;
}

/* By kernel of the profile, the index of its result plus one. The caller frees. */
static size_t *result_indexes(const struct km_analysis *analysis)
{
    const struct km_profile *profile = analysis->profile;
    size_t *indexes = km_alloc(profile->kernel_count, sizeof *indexes);
    for (size_t i = 0; i < analysis->count; i++) {
        const uintptr_t kernel =
            ((uintptr_t)analysis->results[i].facts - (uintptr_t)profile->kernels) /
            sizeof *profile->kernels;
        if (kernel < profile->kernel_count)
            indexes[kernel] = i + 1;
    }
    return indexes;
}

/* The operators of the profile that differ only in their ranges, such as the steps of a run. */
struct row {
    struct title title;
    size_t first, calls;
};

/* Fills in each selected operator's row. The caller frees the rows. */
static struct row *find_rows(struct km_analysis *analysis, size_t *row_of, size_t *count)
{
    const struct km_operators *operators = &analysis->profile->operators;
    struct naming naming = {.uses = km_alloc(operators->count, sizeof *naming.uses),
                            .titles = km_alloc(operators->count, sizeof *naming.titles)};
    struct km_index keys = {0};
    struct row *rows = km_alloc(operators->count, sizeof *rows);
    for (size_t i = 0; i < operators->count; i++) {
        const struct km_kernel *calls = &operators->items[i].calls;
        const struct title title = title_of(&naming, &analysis->operator_work[i], &analysis->arena);
        const intptr_t key[] = {(intptr_t)title.name, (intptr_t)calls->process, calls->source,
                                calls->device, calls->rank};
        if (!analysis->selected_operators[i])
            continue;
        row_of[i] = km_index_add(&keys, key, sizeof key);
        if (!rows[row_of[i]].title.name)
            rows[row_of[i]] = (struct row){title, i};
        rows[row_of[i]].calls += calls->duration_count;
    }
    *count = keys.count;
    free(naming.uses);
    free(naming.titles);
    km_index_free(&naming.looks);
    km_index_free(&naming.works);
    km_index_free(&keys);
    return rows;
}

static void add_calls(struct km_kernel *facts, const struct km_kernel *calls)
{
    for (size_t i = 0; i < calls->duration_count; i++)
        facts->durations_ns[facts->duration_count++] = calls->durations_ns[i];
    facts->launches = facts->duration_count;
    facts->range = facts->range == calls->range ? facts->range : NULL;
}

static void make_results(struct km_analysis *analysis)
{
    const struct km_operators *operators = &analysis->profile->operators;
    struct km_arena *arena = &analysis->arena;
    size_t count;
    size_t *row_of = km_alloc(operators->count, sizeof *row_of);
    size_t *indexes = result_indexes(analysis);
    struct row *rows = find_rows(analysis, row_of, &count);
    struct km_result *results = km_arena_alloc(arena, count, sizeof *results);
    struct km_kernel *facts = km_arena_alloc(arena, count, sizeof *facts);
    for (size_t i = 0; i < count; i++) {
        const struct km_operator_work *work = &analysis->operator_work[rows[i].first];
        facts[i] = operators->items[rows[i].first].calls;
        facts[i].name = rows[i].title.name;
        facts[i].durations_ns = km_arena_alloc(arena, rows[i].calls, sizeof(double));
        facts[i].duration_count = 0;
        results[i] =
            (struct km_result){.facts = &facts[i], .op = work, .label = rows[i].title.label};
        results[i].index =
            work->main_kernel == KM_NOT_FOUND ? KM_NOT_FOUND : indexes[work->main_kernel] - 1;
    }
    for (size_t i = 0; i < operators->count; i++)
        if (analysis->selected_operators[i])
            add_calls(&facts[row_of[i]], &operators->items[i].calls);
    for (size_t i = 0; i < count; i++)
        km_model_result(analysis, &results[i]);
    analysis->operators = results;
    analysis->operator_count = count;
    free(rows);
    free(indexes);
    free(row_of);
}

const struct km_result *km_operator_results(struct km_analysis *analysis, size_t *count)
{
    if (!analysis->operators && analysis->profile->operators.count)
        make_results(analysis);
    *count = analysis->operator_count;
    return analysis->operators;
}

bool km_has_shapes(const struct km_profile *profile)
{
    for (size_t i = 0; i < profile->operators.count; i++)
        if (*profile->operators.items[i].arguments.dims)
            return true;
    return false;
}

bool km_prefers_operators(const struct km_analysis *analysis)
{
    const struct km_operators *operators = &analysis->profile->operators;
    double shaped = 0;
    double all = 0;
    for (size_t i = 0; i < operators->count; i++)
        if (analysis->selected_operators[i] && *operators->items[i].arguments.dims)
            shaped += analysis->operator_work[i].kernel_seconds;
    for (size_t i = 0; i < analysis->count; i++) {
        const struct km_result *kernel = &analysis->results[i];
        if (kernel->declared || kernel->facts->typed || kernel->facts->sample_count)
            return false;
        all += km_or_zero(kernel->seconds.total);
    }
    /* Someone who names a kernel wants that kernel. Under CUDA graphs few have an operator. */
    if (analysis->parts->query.selection.kernel_count)
        return analysis->operators_named;
    return shaped > 0 && shaped >= all / 4;
}

struct km_figure km_operator_saving(const struct km_result *op)
{
    const struct km_operator_work *work = op->op;
    const struct km_roofs *roofs = &op->roofline->roofs;
    const struct km_pace *pace = &op->gpu->pace;
    const double product_share =
        work->precision >= KM_TENSOR_FP64
            ? km_either(km_positive(pace->tensor_product_share), usual_pace.tensor_product_share)
            : km_either(km_positive(pace->fp32_product_share), usual_pace.fp32_product_share);
    const double computing = work->flops.value / roofs->flops[work->precision] / product_share /
                             (work->kind == KM_OP_ATTENTION ? ATTENTION_PACE : 1);
    /* Their statistics span more data than a cache holds, so they read it twice. */
    const bool reads_twice = work->kind == KM_OP_NORMALISATION &&
                             (strstr(work->name, "batch_norm") || strstr(work->name, "group_norm"));
    const double moving = (reads_twice ? 1.6 : 1) * work->bytes.value / roofs->bandwidth[KM_DRAM] /
                          km_either(km_positive(pace->dram_share), usual_pace.dram_share);
    const double starting = km_either(km_positive(pace->launch_cycles), usual_pace.launch_cycles) /
                            km_either(km_positive(op->gpu->sm_hz), 1.5e9);
    const bool may_multiply = km_operator_kind_multiplies(work->kind) ||
                              work->kind == KM_OP_DECLARED ||
                              (work->name && km_text_starts(work->name, "triton_tem"));
    if (work->kind == KM_OP_IRREGULAR || !km_known(moving) ||
        (may_multiply && !km_known(computing)))
        return KM_NO_FIGURE;
    const double good = starting + fmax(computing, moving);
    const struct km_figure least = km_figure((double)op->seconds.launches * good, KM_FROM_SHAPES);
    return km_minus(km_constant(op->seconds.total),
                    km_widen(least, computing > moving ? work->flops.side : work->bytes.side));
}

struct km_figure km_flop_utilisation(const struct km_analysis *analysis,
                                     const struct km_timeline *timeline)
{
    const struct km_operators *operators = &analysis->profile->operators;
    const struct km_roofs roofs = km_nominal_roofs(&analysis->devices[timeline->device]);
    struct km_figure at_peak = KM_NO_FIGURE;
    double unknown = 0;
    for (size_t i = 0; i < operators->count; i++) {
        const struct km_kernel *calls = &operators->items[i].calls;
        const struct km_operator_work *work = &analysis->operator_work[i];
        if (calls->source != timeline->source || calls->process != timeline->name)
            continue;
        const struct km_figure seconds =
            km_scaled(work->flops, (double)calls->launches / roofs.flops[work->precision]);
        const bool multiplies = km_operator_kind_multiplies(work->kind) ||
                                (work->kind == KM_OP_DECLARED && work->precision >= KM_TENSOR_FP64);
        if (multiplies && km_known(seconds.value))
            at_peak = km_known(at_peak.value) ? km_plus(at_peak, seconds) : seconds;
        else if (multiplies || work->kind == KM_OP_UNKNOWN ||
                 km_text_starts(work->name, "triton_tem"))
            unknown += work->kernel_seconds;
    }
    return km_widen(km_scaled(at_peak, 1 / km_positive(timeline->span)),
                    unknown > 0.02 * timeline->exposed[KM_KERNELS] ? KM_AT_LEAST : KM_EXACT);
}
