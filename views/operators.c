#include "views/operators.h"

#include <stdlib.h>

#include "analysis/operators.h"
#include "model/device.h"
#include "model/operators/work.h"
#include "views/describe.h"
#include "views/rules.h"

static const struct column columns[] = {
    {"Operator", NULL, KM_UNIT_TEXT, COLUMN_ELASTIC | COLUMN_LONG},
    {NULL, "name"},
    {NULL, "shapes"},
    {NULL, "kind"},
    {"GPU", "device", KM_UNIT_TEXT, COLUMN_IF_VARIED},
    {NULL, "source"},
    {NULL, "process"},
    {"From", NULL, KM_UNIT_TEXT, COLUMN_IF_VARIED | COLUMN_ELASTIC, 1},
    {"Calls", "calls", KM_UNIT_COUNT, 0, 3},
    {"Total", "total_seconds", KM_UNIT_SECONDS},
    {"Share", "share", KM_UNIT_PERCENT, 0, 4},
    {NULL, "seconds"},
    {NULL, "flops"},
    {NULL, "bytes"},
    {NULL, "precision"},
    {NULL, "flops_per_second"},
    {NULL, "bytes_per_second"},
    {"Rate", NULL, KM_UNIT_BANDWIDTH, COLUMN_IF_KNOWN, 5},
    {"FLOP/B", "intensity", KM_UNIT_NUMBER, COLUMN_IF_KNOWN, 7},
    {NULL, "least_seconds"},
    {NULL, "nearest_roof"},
    {"Roof", NULL, KM_UNIT_TEXT, COLUMN_IF_KNOWN, 2},
    {"Of roof", "fraction_of_roof", KM_UNIT_PERCENT, COLUMN_IF_KNOWN},
    {NULL, "bound"},
    {"Could save", "saving_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN},
    {NULL, "kernel"},
    {NULL, "kernel_index", KM_UNIT_COUNT, COLUMN_NOT_CSV},
};

/* One note tells people that every count is from shapes, so no cell needs a mark for that. */
static struct cell shaped(const struct document *document, struct km_figure figure,
                          enum km_unit unit)
{
    if (document->audience.people && figure.origin == KM_FROM_SHAPES)
        figure.origin = KM_COUNTED;
    return unit_figure_cell(figure, unit);
}

static void add_row(struct document *document, struct table *table, const struct km_view *view,
                    const struct km_result *op)
{
    const struct km_profile *profile = view->analysis->profile;
    const struct km_operator_work *work = op->op;
    const struct km_roofline *roofline = op->roofline;
    const bool has_kernel = work->main_kernel != KM_NOT_FOUND && work->name;
    /* People gain nothing from the nominal FLOPs of an operator that only streams. */
    const bool multiplies = km_operator_kind_multiplies(work->kind) || work->kind == KM_OP_DECLARED;
    const struct km_figure flops =
        multiplies || !document->audience.people ? work->flops : KM_NO_FIGURE;
    const struct km_figure computing = km_per_second(work->flops, &roofline->work);
    const struct km_figure moving = km_per_second(work->bytes, &roofline->work);
    table_add(table,
              (struct cell[KM_COUNT(columns)]){
                  text_cell(op->label),
                  text_cell(work->name),
                  text_cell(work->shapes),
                  text_cell(km_operator_kind_name(work->kind)),
                  text_cell(km_device_id(op->gpu)),
                  text_cell(op->ranks_merged ? NULL : profile->sources[op->facts->source].name),
                  text_cell(op->facts->process),
                  text_cell(view->analysis->names_recur ? describe_origin(profile, op) : NULL),
                  number_cell((double)op->facts->launches),
                  total_cell(view->analysis, op->seconds.total),
                  number_cell(km_view_share(view, op->seconds.total)),
                  number_cell(op->seconds.mean),
                  figure_cell(work->flops),
                  figure_cell(work->bytes),
                  text_cell(work->flops.value > 0 ? km_precision_name(work->precision) : NULL),
                  figure_cell(computing),
                  figure_cell(moving),
                  km_known(flops.value) ? shaped(document, computing, rate_unit(work->precision))
                                        : shaped(document, moving, KM_UNIT_BANDWIDTH),
                  shaped(document, km_over(flops, work->bytes), KM_UNIT_NUMBER),
                  figure_cell(roofline->least_seconds),
                  text_cell(roofline->nearest_roof),
                  text_cell(work->kind >= KM_OP_TRANSFER ? km_operator_kind_name(work->kind)
                                                         : roofline->nearest_roof),
                  shaped(document, roofline->fraction_of_roof, KM_UNIT_PERCENT),
                  text_cell(km_bound_name(roofline->bound)),
                  shaped(document, km_operator_saving(op), KM_UNIT_SECONDS),
                  text_cell(has_kernel ? profile->kernels[work->main_kernel].name : NULL),
                  number_cell(has_kernel && op->index != KM_NOT_FOUND ? (double)op->index : NAN),
              });
}

void add_operator_table(struct document *document, const struct km_view *view)
{
    struct table *table = document_table(document, "operators", columns, KM_COUNT(columns));
    const size_t rows = rows_to_show(document, view);
    for (size_t i = 0; i < rows; i++)
        add_row(document, table, view, view->groups[i].kernel);
    add_metric_columns(document, table, view);
}

/* Caveats */

static bool is_unknown(const struct km_result *op)
{
    return op->op->name && op->op->shapes && op->op->kind < KM_OP_TRANSFER &&
           !km_known(op->op->bytes.value);
}

static bool is_unlinked(const struct km_result *op)
{
    return !op->op->name;
}

static bool is_above_roof(const struct km_result *op)
{
    return op->roofline->fraction_of_roof.value > 1.02;
}

static bool has_assumed_unit(const struct km_result *op)
{
    return op->op->unit_assumed && op->op->flops.value > 0;
}

static bool lacks_roof(const struct km_result *op)
{
    return km_known(op->op->bytes.value) &&
           (!km_known(op->roofline->roofs.bandwidth[KM_DRAM]) ||
            (op->op->flops.value > 0 && !km_known(op->roofline->roofs.flops[op->op->precision])));
}

static const struct {
    bool (*applies)(const struct km_result *op);
    bool named;
    const char *code, *text;
} caveats[] = {
    {is_unlinked, false, "no_operator",
     "is in kernels that no recorded operator launched: they were queued before the recording "
     "began, replayed from a CUDA graph, or launched outside PyTorch."},
    {is_unknown, true, "unknown_operator",
     "is in operators whose work does not follow from what the trace records"},
    {lacks_roof, false, "no_peak", "is in operators for which a peak of this GPU is unknown."},
    {is_above_roof, true, "beats_roof",
     "is in operators that beat their roof, as they can when data stays in L2, a tensor is passed "
     "twice, or a convolution uses Winograd or an FFT"},
    {has_assumed_unit, true, "unit_assumed",
     "is in operators whose kernels do not say whether they use tensor cores, so the higher roof "
     "is taken"},
};

/* The names of the two longest of them, and whether there are others. */
static const char *examples(struct document *document, const struct km_view *view,
                            bool (*applies)(const struct km_result *op))
{
    const char *names[2] = {0};
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *op = view->groups[i].kernel;
        if (!applies(op) || op->op->name == names[0] || op->op->name == names[1])
            continue;
        if (names[1])
            return document_text(document, " (%s, %s and others).", names[0], names[1]);
        names[names[0] != NULL] = op->op->name;
    }
    return document_text(document, " (%s).",
                         names[1] ? document_join(document, names[0], ", ", names[1]) : names[0]);
}

static void say_kinds(struct document *document, const struct km_view *view)
{
    double seconds[KM_OP_KINDS] = {0};
    for (size_t i = 0; i < view->count; i++)
        seconds[view->groups[i].kernel->op->kind] += view->groups[i].kernel->seconds.total;
    const char *text = NULL;
    for (int shown = 0; shown < 5; shown++) {
        enum km_operator_kind most = KM_OP_PRODUCT;
        for (enum km_operator_kind kind = most; kind < KM_OP_KINDS; kind++)
            most = seconds[kind] > seconds[most] ? kind : most;
        if (seconds[most] >= 0.01 * view->seconds && seconds[most] > 0)
            text = document_join(document, text, ", ",
                                 document_text(document, "%s %.0f%%", km_operator_kind_name(most),
                                               100 * seconds[most] / view->seconds));
        seconds[most] = 0;
    }
    if (text)
        document_say(document, BLOCK_NOTE, "Time by kind: %s.", text);
}

static void ask_for_shapes(struct document *document)
{
    document_record(document, LIST_CAVEATS, "no_shapes", NULL,
                    "This trace has operators but not their shapes. Record it with "
                    "torch.profiler.profile(record_shapes=True), and each operator gets its place "
                    "under the roofs, with no counters.");
}

void say_operator_caveats(struct document *document, const struct km_view *view)
{
    say_kinds(document, view);
    if (km_has_shapes(view->analysis->profile))
        document_record(document, LIST_CAVEATS, "from_shapes", NULL,
                        "FLOPs and least bytes come from the tensors' shapes, not from counters, "
                        "and the roofs are those of the nominal clocks. \"Could save\" compares "
                        "each operator with a well-tuned kernel.");
    else
        ask_for_shapes(document);
    for (size_t c = 0; c < KM_COUNT(caveats); c++) {
        double seconds = 0;
        for (size_t i = 0; i < view->count; i++)
            seconds += caveats[c].applies(view->groups[i].kernel)
                           ? view->groups[i].kernel->seconds.total
                           : 0;
        if (seconds > (document->audience.people ? 0.01 * view->seconds : 0))
            document_record(document, LIST_CAVEATS, caveats[c].code, NULL, "%s of the time %s%s",
                            KM_PERCENT(seconds / view->seconds), caveats[c].text,
                            caveats[c].named ? examples(document, view, caveats[c].applies) : "");
    }
}

void offer_operators(struct document *document, struct km_analysis *analysis)
{
    if (!analysis->profile->operators.count)
        return;
    if (!document->audience.people) {
        const struct km_view view = km_view_of(analysis, KM_BY_OPERATOR);
        add_operator_table(document, &view);
        say_operator_caveats(document, &view);
    } else if (km_has_shapes(analysis->profile)) {
        document_record(document, LIST_CAVEATS, "has_shapes", NULL,
                        "The trace's shapes give the work of its operators.");
    } else {
        ask_for_shapes(document);
    }
}
