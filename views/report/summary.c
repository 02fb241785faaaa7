#include "views/report/summary.h"

#include "analysis/findings/outlook.h"
#include "model/device.h"
#include "model/occupancy/advice.h"
#include "model/roofline/roofline.h"
#include "support/text.h"
#include "views/describe.h"
#include "views/operators.h"
#include "views/rules.h"

static const struct column kernel_columns[] = {
    KERNEL_COLUMNS,
    {"Range", "range", KM_UNIT_TEXT, COLUMN_IF_VARIED | COLUMN_ELASTIC, 9},
    {"Grid", "grid", KM_UNIT_TEXT, COLUMN_IF_VARIED, 5},
    {"Block", "block", KM_UNIT_TEXT, COLUMN_IF_VARIED, 8},
    {"Calls", "launches", KM_UNIT_COUNT},
    {"Total", "total_seconds", KM_UNIT_SECONDS},
    {"Share", "share", KM_UNIT_PERCENT},
    {"Min", "min_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 7},
    {"Mean", "mean_seconds", KM_UNIT_SECONDS, 0, 2},
    {"Median", "median_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 10},
    {"Max", "max_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 6},
    {"Deviation", "deviation_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 11},
    {"Ranks", "ranks", KM_UNIT_COUNT, COLUMN_IF_KNOWN, 4},
    {"Rank min", "rank_min_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 3},
    {"Rank max", "rank_max_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 3},
    {"Bound", "bound", KM_UNIT_TEXT, COLUMN_IF_KNOWN},
    {"Busiest", "utilisation", KM_UNIT_PERCENT, COLUMN_IF_KNOWN, 2},
    {NULL, "busiest"},
    {"Headroom", "most_saving_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN},
    {"More warps?", "more_occupancy_helps", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 4},
    {NULL, "launch_ceiling_flops"},
    {NULL, "launch_ceiling_bandwidth"},
    {NULL, "more_occupancy_saves"},
};

const char *describe_bound(struct document *document, const struct km_roofline *roofline)
{
    const enum km_bound bound = roofline->bound;
    if (!document->audience.people)
        return km_bound_name(bound);
    if (bound == KM_BOUND_LAUNCH)
        return roofline->work.seconds < KM_TINY_SECONDS ? "launch (short)" : "launch (grid)";
    if (bound == KM_BOUND_DRAM && !km_text_equal(roofline->busiest.name, km_bound_name(bound)))
        return document_text(document, "DRAM and %s", roofline->busiest.title);
    if (bound >= KM_BOUND_DRAM && bound <= KM_BOUND_L1)
        return document_text(document, "memory (%s)",
                             km_level_title((enum km_level)(bound - KM_BOUND_DRAM)));
    return bound == KM_BOUND_COMPUTE
               ? document_text(document, "compute (%s)", roofline->busiest.title)
               : km_bound_name(bound);
}

static const char *describe_outlook(struct document *document, const struct km_result *kernel,
                                    struct km_gain gain)
{
    const char *reason;
    const enum km_outlook outlook = km_occupancy_outlook(kernel, &reason);
    if (document->audience.people && km_known(gain.saved))
        return document_text(document, "save about %.0f%%", 100 * fmax(gain.saved, 0));
    if (document->audience.people && kernel->roofline->bound == KM_BOUND_LAUNCH &&
        km_waves_of(kernel, kernel->gpu).waves < 1)
        return "no (grid)";
    return km_outlook_name(outlook);
}

static void add_kernel(struct document *document, struct table *table, const struct km_view *view,
                       const struct km_group *group)
{
    const struct km_result *kernel = group->kernel;
    const struct km_times *seconds = &kernel->seconds;
    const bool for_people = document->audience.people;
    const double unless_several = for_people && seconds->launches == 1 ? NAN : 0;
    const double unless_ranks = group->ranks > 1 ? 0 : NAN;
    const struct km_launch_ceiling ceiling = km_launch_ceiling_of(kernel);
    const struct km_gain gain = km_occupancy_step(kernel).gain;
    add_kernel_row(table, view->analysis, kernel,
                   (struct cell[KM_COUNT(kernel_columns) - KERNEL_COLUMN_COUNT]){
                       text_cell(kernel->facts->range),
                       text_cell(describe_dimensions(document, kernel->facts->launch.grid)),
                       text_cell(describe_dimensions(document, kernel->facts->launch.block)),
                       number_cell((double)kernel->facts->launches),
                       total_cell(view->analysis, seconds->total),
                       number_cell(km_view_share(view, seconds->total)),
                       number_cell(seconds->min + unless_several),
                       number_cell(seconds->mean),
                       number_cell(seconds->median + unless_several),
                       number_cell(seconds->max + unless_several),
                       number_cell(seconds->deviation),
                       number_cell(group->ranks + unless_ranks),
                       number_cell(group->rank_min_seconds + unless_ranks),
                       number_cell(group->rank_max_seconds + unless_ranks),
                       text_cell(describe_bound(document, kernel->roofline)),
                       figure_cell(kernel->roofline->utilisation),
                       text_cell(kernel->roofline->busiest.name),
                       figure_cell(group->most_saving),
                       text_cell(describe_outlook(document, kernel, gain)),
                       number_cell(ceiling.flops),
                       number_cell(ceiling.bandwidth),
                       number_cell(gain.saved),
                   });
}

void add_summary(struct document *document, const struct km_view *view)
{
    if (view->of_operators) {
        add_operator_table(document, view);
        return;
    }
    struct table *table =
        document_table(document, "summary", kernel_columns, KM_COUNT(kernel_columns));
    const size_t rows = rows_to_show(document, view);
    for (size_t i = 0; i < rows; i++)
        if (view->groups[i].kernel->roofline)
            add_kernel(document, table, view, &view->groups[i]);
    add_metric_columns(document, table, view);
}

void add_transfers(struct document *document, const struct km_view *view)
{
    static const char *const titles[KM_DIRECTIONS] = {"host to device",   "device to host",
                                                      "device to device", "peer to peer",
                                                      "host to host",     "memset"};
    static const struct column columns[] = {{"Transfer", NULL, KM_UNIT_TEXT},
                                            {"Calls", NULL, KM_UNIT_COUNT},
                                            {"Bytes", NULL, KM_UNIT_BYTES},
                                            {"Total", NULL, KM_UNIT_SECONDS},
                                            {"Rate", NULL, KM_UNIT_BANDWIDTH}};
    struct table *table = document_table(document, NULL, columns, KM_COUNT(columns));
    for (int direction = 0; direction < KM_DIRECTIONS; direction++) {
        const struct km_transfers *transfers = &view->analysis->profile->transfers[direction];
        if (transfers->count)
            table_add(table,
                      (struct cell[KM_COUNT(columns)]){
                          text_cell(titles[direction]), number_cell((double)transfers->count),
                          number_cell(transfers->bytes), number_cell(transfers->seconds),
                          number_cell(transfers->bytes / transfers->seconds)});
    }
}
