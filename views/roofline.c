#include "views/roofline.h"

#include "model/device.h"
#include "model/unknown.h"
#include "support/text.h"
#include "views/caveats.h"
#include "views/describe.h"
#include "views/operators.h"
#include "views/roofs.h"
#include "views/rules.h"

/* More devices than this get a row each, not every roof. */
enum { FEW_DEVICES = 4 };

static const struct column columns[] = {
    KERNEL_COLUMNS,
    {"Grid", "grid", KM_UNIT_TEXT, COLUMN_IF_VARIED, 4},
    {"Block", "block", KM_UNIT_TEXT, COLUMN_IF_VARIED, 5},
    {"Calls", "launches", KM_UNIT_COUNT, 0, 3},
    {"Total", "total_seconds", KM_UNIT_SECONDS},
    {"Each", "seconds", KM_UNIT_SECONDS, 0, 7},
    {"Least", "least_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 8},
    {NULL, "flops"},
    {NULL, "flops_origin"},
    {NULL, "precision"},
    {NULL, "dram_bytes"},
    {NULL, "dram_origin"},
    {NULL, "l2_bytes"},
    {NULL, "l1_bytes"},
    {"FLOPs", NULL, KM_UNIT_FLOPS, COLUMN_IF_KNOWN}, /* these two where no time gives a rate */
    {"DRAM bytes", NULL, KM_UNIT_BYTES, COLUMN_IF_KNOWN},
    {"FLOP/s", "flops_per_second", KM_UNIT_FLOP_RATE, COLUMN_IF_KNOWN},
    {"DRAM", "dram_bytes_per_second", KM_UNIT_BANDWIDTH, COLUMN_IF_KNOWN},
    {"L2", NULL, KM_UNIT_BANDWIDTH, COLUMN_IF_KNOWN, 1},
    {"FLOP/B", "intensity", KM_UNIT_NUMBER, COLUMN_IF_KNOWN, 1},
    {"Roof", "nearest_roof", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 2},
    {"Of roof", "fraction_of_roof", KM_UNIT_PERCENT, COLUMN_IF_KNOWN},
    {NULL, "at_least", .flags = COLUMN_FLAG},
    {"Bound", "bound", KM_UNIT_TEXT, COLUMN_IF_KNOWN},
    {"Busiest", "utilisation", KM_UNIT_PERCENT, COLUMN_IF_KNOWN, 6},
    {"Busiest unit", "busiest", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 6},
};

static void add_row(struct document *document, struct table *table,
                    const struct km_analysis *analysis, const struct km_result *kernel)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_work *work = &roofline->work;
    const struct km_figure flops = work->flops[roofline->precision];
    const struct km_figure dram = work->bytes[KM_DRAM];
    const bool shows_l2 =
        roofline->cached || km_text_equal(roofline->nearest_roof, km_level_name(KM_L2));
    const bool has_units =
        km_known(work->busy[KM_BUSY_SM]) || roofline->utilisation.origin == KM_STATED;
    const bool timed = km_known(work->seconds) || kernel->facts->typed;
    const char *unit = document->audience.people ? roofline->busiest.title : roofline->busiest.name;
    add_kernel_row(
        table, analysis, kernel,
        (struct cell[KM_COUNT(columns) - KERNEL_COLUMN_COUNT]){
            text_cell(describe_dimensions(document, kernel->facts->launch.grid)),
            text_cell(describe_dimensions(document, kernel->facts->launch.block)),
            number_cell((double)kernel->facts->launches),
            total_cell(analysis, kernel->seconds.total),
            number_cell(work->seconds),
            figure_cell(roofline->least_seconds),
            figure_cell(work->all_flops),
            text_cell(km_origin_name(flops.origin)),
            text_cell(work->all_flops.value > 0 ? km_precision_name(roofline->precision) : NULL),
            figure_cell(dram),
            text_cell(km_origin_name(dram.origin)),
            figure_cell(work->bytes[KM_L2]),
            figure_cell(work->bytes[KM_L1]),
            figure_cell(timed ? KM_NO_FIGURE : work->all_flops),
            figure_cell(timed ? KM_NO_FIGURE : dram),
            unit_figure_cell(km_per_second(work->all_flops, work), rate_unit(roofline->precision)),
            figure_cell(km_per_second(dram, work)),
            figure_cell(shows_l2 ? km_per_second(work->bytes[KM_L2], work) : KM_NO_FIGURE),
            figure_cell(roofline->intensity[KM_DRAM]),
            text_cell(roofline->nearest_roof),
            figure_cell(roofline->fraction_of_roof),
            number_cell(km_may_be_more(roofline->fraction_of_roof)),
            text_cell(km_bound_name(roofline->bound)),
            figure_cell(has_units ? roofline->utilisation : KM_NO_FIGURE),
            text_cell(has_units ? unit : NULL),
        });
}

/* The roofs that the longest kernel of a GPU was held against. */
static void say_own_roofs(struct document *document, const struct km_view *view, int device)
{
    const struct km_roofline *longest = NULL;
    bool used[KM_PRECISIONS] = {[KM_FP32] = true};
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        if (kernel->facts->device != device || !kernel->roofline)
            continue;
        longest = longest ? longest : kernel->roofline;
        used[kernel->roofline->precision] = true;
    }
    if (!longest || !km_known(longest->roofs.bandwidth[KM_DRAM]))
        return;
    const char *text = document_text(
        document, "DRAM %s", km_show(longest->roofs.bandwidth[KM_DRAM], KM_UNIT_BANDWIDTH).text);
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
        if (used[p] && km_known(longest->roofs.flops[p]))
            text = document_text(
                document, "%s; %s %s, ridge %s", text, km_precision_title(p),
                km_show(longest->roofs.flops[p], rate_unit(p)).text,
                km_show(km_ridge(&longest->roofs, p, KM_DRAM), KM_UNIT_INTENSITY).text);
    document_say(
        document, BLOCK_DETAIL, "roofs%s%s: %s", view->analysis->device_count > 1 ? " of " : "",
        view->analysis->device_count > 1 ? km_device_title(&view->analysis->devices[device]) : "",
        text);
}

static void add_kernel_table(struct document *document, const struct km_view *view)
{
    struct table *table = document_table(document, NULL, columns, KM_COUNT(columns));
    const size_t rows = rows_to_show(document, view);
    for (size_t i = 0; i < rows; i++)
        if (view->groups[i].kernel->roofline)
            add_row(document, table, view->analysis, view->groups[i].kernel);
    add_metric_columns(document, table, view);
}

static void describe_kernels(struct document *document, const struct km_view *view)
{
    const struct km_analysis *analysis = view->analysis;
    say_clocks(document, view);
    for (int device = 0; device < (int)analysis->device_count; device++)
        say_own_roofs(document, view, device);
    (view->of_operators ? add_operator_table : add_kernel_table)(document, view);
    say_caveats(document, view);
    const size_t own = analysis->profile->device_count;
    if (analysis->device_count > own) {
        document_say(document, BLOCK_HEADING, "For comparison");
        add_roof_tables(document, analysis->devices + own, analysis->device_count - own);
    }
}

void describe_roofline(struct document *document, const struct km_view *view)
{
    const struct km_analysis *analysis = view->analysis;
    if (view->count)
        describe_kernels(document, view);
    else if (analysis->device_count > FEW_DEVICES)
        add_device_table(document, analysis->devices, analysis->device_count);
    else
        add_roof_tables(document, analysis->devices, analysis->device_count);
}
