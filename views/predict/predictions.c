#include "views/predict/predictions.h"

#include <string.h>

#include "model/device.h"
#include "model/unknown.h"
#include "support/text.h"
#include "views/describe.h"
#include "views/predict/doubts.h"
#include "views/predict/target.h"

/* Beside several targets, people are shown the kernels of the best few, and only the longest. */
enum { MOST_LISTED_TARGETS = 6, ROWS_BESIDE_OTHERS = 5, USUAL_ROWS = 20 };

static const struct column target_columns[] = {
    {"Target", "name", KM_UNIT_TEXT, COLUMN_ELASTIC},
    {NULL, "device"},
    {"Clock", "sm_hz", KM_UNIT_HERTZ, 0, 3},
    {"DRAM", "dram_bandwidth", KM_UNIT_BANDWIDTH, 0, 4},
    {NULL, "measured_seconds"},
    {"Kernels", "seconds", KM_UNIT_SECONDS},
    {"80% interval", NULL, KM_UNIT_TEXT},
    {NULL, "low_seconds"},
    {NULL, "high_seconds"},
    {"Speed-up", NULL, KM_UNIT_NUMBER},
    {NULL, "speed_up"},
    {"Covers", "covered_share", KM_UNIT_PERCENT, COLUMN_IF_KNOWN},
    {"Whole run", "run_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 1},
    {"Bound", "bound", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 2},
};

static const struct column kernel_columns[] = {
    {"Kernel", NULL, KM_UNIT_TEXT, COLUMN_ELASTIC},
    {NULL, "kernel"},
    {NULL, "kernel_index", KM_UNIT_COUNT, COLUMN_NOT_CSV},
    {"From", "from", KM_UNIT_TEXT, COLUMN_IF_VARIED, 2},
    {"Run", NULL, KM_UNIT_TEXT, COLUMN_IF_VARIED | COLUMN_ELASTIC, 1},
    {NULL, "device"},
    {NULL, "target"},
    {"Grid", "grid", KM_UNIT_TEXT, COLUMN_IF_VARIED, 5},
    {NULL, "block"},
    {NULL, "blocks_per_sm"},
    {"Occupancy", NULL, KM_UNIT_TEXT, COLUMN_IF_KNOWN, 3},
    {NULL, "measured_sm_hz"},
    {NULL, "sm_hz"},
    {"Calls", "launches", KM_UNIT_COUNT, 0, 4},
    {"Measured", "measured_seconds", KM_UNIT_SECONDS},
    {"Predicted", "seconds", KM_UNIT_SECONDS},
    {"80% interval", NULL, KM_UNIT_TEXT},
    {NULL, "low_seconds"},
    {NULL, "high_seconds"},
    {"Speed-up", NULL, KM_UNIT_NUMBER},
    {NULL, "speed_up"},
    {"Bound there", "bound", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 1},
    {"By", "basis", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 6},
    {NULL, "caveats", KM_UNIT_TEXT, COLUMN_WORDS},
};

static const struct column step_columns[] = {
    {NULL, "kernel"},
    {NULL, "target"},
    {"Part", "part", KM_UNIT_TEXT},
    {"Measured", "measured", KM_UNIT_SECONDS},
    {"Target", "predicted", KM_UNIT_SECONDS},
};

/* Phrases */

static const char *describe_interval(struct document *document, double low, double high)
{
    return km_known(low) ? document_text(document, "%s to %s", KM_SECONDS(low), KM_SECONDS(high))
                         : NULL;
}

/* People are told by the column's title that it is a prediction. */
static struct cell time_cell(const struct document *document, double seconds)
{
    return document->audience.people ? number_cell(seconds)
                                     : figure_cell(km_figure(seconds, KM_PREDICTED));
}

static struct cell speed_up_cell(struct document *document, double ratio)
{
    return text_cell(km_known(ratio)
                         ? document_text(document, "%sx", km_show(ratio, KM_UNIT_NUMBER).text)
                         : NULL);
}

/* `whence` says where the SM clock comes from. */
static const char *describe_site(struct document *document, const struct km_site *site,
                                 const char *whence)
{
    const char *text =
        document_text(document, "%s at %s (%s)", describe_device(document, site->device),
                      km_show(site->sm_hz, KM_UNIT_HERTZ).text, whence);
    if (!km_known(site->dram_bandwidth))
        return text;
    return document_text(document, "%s, DRAM %s", text,
                         km_show(site->dram_bandwidth, KM_UNIT_BANDWIDTH).text);
}

/* The clocks */

static void say_sources(struct document *document, const struct km_projections *projections)
{
    const struct km_view *view = projections->view;
    bool *said = km_arena_alloc(&document->arena, view->analysis->device_count, sizeof *said);
    for (const struct km_prediction *row = projections->nominal.rows;
         row < projections->nominal.rows + view->count; row++) {
        if (!(row->from.sm_hz > 0) || said[row->kernel->facts->device])
            continue;
        said[row->kernel->facts->device] = true;
        const bool measured = km_known(row->kernel->roofline->work.sm_hz);
        document_record(document, LIST_CAVEATS, measured ? "measured_clock" : "assumed_clock", NULL,
                        "Measured on %s.",
                        describe_site(document, &row->from,
                                      measured ? "as recorded" : "assumed: the input has no clock"))
            ->kind = BLOCK_LINE;
        if (!*row->kernel->gpu->id && *row->from.device->id)
            document_record(document, LIST_CAVEATS, "assumed_product", NULL,
                            "Several products have that name, and it is taken to be %s.",
                            row->from.device->id)
                ->kind = BLOCK_DETAIL;
    }
}

/* The input's word wins, but a GPU that was named for it must not be dropped in silence. */
static void say_overruled(struct document *document, const struct km_analysis *analysis)
{
    for (size_t i = 0; i < analysis->query.device_count; i++) {
        const struct km_asked *asked = &analysis->parts->asked[i];
        if (asked->own == KM_UNKNOWN && asked->contradiction)
            document_record(document, LIST_CAVEATS, "source_overruled", NULL,
                            "The run was not on %s, since the input gives another %s.",
                            km_device_id(asked->device), asked->contradiction)
                ->kind = BLOCK_LINE;
    }
}

static void say_target(struct document *document, const struct km_projections *projections)
{
    const struct km_target *target = projections->items->target;
    const struct km_prediction *row = leading_row(projections, projections->items);
    const char *clock = target->sm_hz > 0        ? "the clock that was asked for"
                        : target->nominal_clocks ? "its nominal boost clock"
                                                 : "the same clock";
    const char *launch = describe_launch(document, target);
    if (row && projections->count == 1)
        document_record(document, LIST_CAVEATS, "target_clock", NULL, "Predicted for %s%s%s.",
                        describe_site(document, &row->to, clock), launch ? ", with " : "",
                        launch ? launch : "")
            ->kind = BLOCK_LINE;
    else if (row)
        document_record(document, LIST_CAVEATS, "target_clock", NULL, "Each target runs at %s.",
                        clock)
            ->kind = BLOCK_LINE;
}

/* A speed-up over a GPU that the profiler held at a low clock flatters the target. */
static void say_slow_source(struct document *document, const struct km_projections *projections)
{
    const struct km_projection *nominal = &projections->nominal;
    const struct km_projection *best = projections->items;
    const struct km_prediction *row = leading_row(projections, nominal);
    if (!row || !best->target->device || !(nominal->seconds < 0.97 * nominal->covered))
        return;
    const double gain = best->covered / best->seconds * nominal->seconds / nominal->covered;
    const char *text =
        document_text(document,
                      "The GPU ran below its nominal %s, as it does under Nsight Compute's "
                      "defaults. At its nominal clocks the kernels would take %s",
                      km_show(row->to.sm_hz, KM_UNIT_HERTZ).text, KM_SECONDS(nominal->seconds));
    if (km_known(gain) &&
        strcmp(km_device_id(row->to.device), km_device_id(best->target->device)) != 0)
        text = document_text(document, "%s, and the speed-up of %s over that is %sx", text,
                             describe_target(document, projections, best),
                             km_show(gain, KM_UNIT_NUMBER).text);
    document_record(document, LIST_CAVEATS, "slow_source", NULL, "%s.", text);
}

/* The whole run */

static void add_targets(struct document *document, const struct km_projections *projections)
{
    struct table *table =
        document_table(document, "targets", target_columns, KM_COUNT(target_columns));
    table->data_only = projections->count == 1;
    const bool all_complete = projections->items[projections->count - 1].complete;
    for (const struct km_projection *it = projections->items;
         it < projections->items + projections->count; it++) {
        const struct km_prediction *row = leading_row(projections, it);
        const bool shows_cover = !all_complete || !document->audience.people;
        table_add(table,
                  (struct cell[KM_COUNT(target_columns)]){
                      text_cell(describe_target(document, projections, it)),
                      text_cell(row ? km_device_id(row->to.device) : NULL),
                      number_cell(row ? row->to.sm_hz : NAN),
                      number_cell(row ? row->to.dram_bandwidth : NAN), number_cell(it->covered),
                      number_cell(it->seconds),
                      text_cell(describe_interval(document, it->low, it->high)),
                      number_cell(it->low), number_cell(it->high),
                      speed_up_cell(document, it->covered / it->seconds),
                      number_cell(it->covered / it->seconds),
                      number_cell(km_only_if(shows_cover, it->covered / projections->measured)),
                      number_cell(it->run_seconds), text_cell(km_bound_name(it->bound))});
    }
}

static void say_total(struct document *document, const struct km_projections *projections)
{
    const struct km_projection *only = projections->items;
    if (projections->count > 1 || !km_known(only->seconds) ||
        (projections->view->count == 1 && only->rows->kernel->seconds.launches == 1))
        return;
    const char *which =
        only->complete
            ? "Together the kernels"
            : document_text(document, "The kernels that could be predicted, with %s of the time,",
                            KM_PERCENT(only->covered / projections->measured));
    document_say(document, BLOCK_LINE, "%s took %s and would take %s (%s), a speed-up of %sx.",
                 which, KM_SECONDS(only->covered), KM_SECONDS(only->seconds),
                 describe_interval(document, only->low, only->high),
                 km_show(only->covered / only->seconds, KM_UNIT_NUMBER).text);
}

static void say_unscaled(struct document *document, const struct km_projections *projections)
{
    const struct km_projection *best = projections->items;
    const double transfers = km_profile_transfer_seconds(projections->view->analysis->profile);
    if (km_known(best->run_seconds) &&
        projections->idle + projections->transfers < 1e-3 * projections->span)
        return; /* the kernels are the run */
    if (km_known(best->run_seconds))
        document_record(document, LIST_CAVEATS, "not_scaled", NULL,
                        "The whole run of %s also has %s of idle time and %s of transfers and "
                        "communication, which are not scaled. "
                        "%s %s it would take %s, a speed-up of %sx, if the host launches the "
                        "kernels fast enough.",
                        KM_SECONDS(projections->span), KM_SECONDS(projections->idle),
                        KM_SECONDS(fmax(projections->transfers, 0)),
                        !best->target->device && km_target_changes_launch(best->target) ? "With"
                                                                                        : "On",
                        describe_target(document, projections, best), KM_SECONDS(best->run_seconds),
                        km_show(projections->span / best->run_seconds, KM_UNIT_NUMBER).text);
    else if (transfers > 0)
        document_record(document, LIST_CAVEATS, "not_scaled", NULL,
                        "The run also has %s of transfers, which are not predicted.",
                        KM_SECONDS(transfers));
}

/* The kernels */

static const char *describe_occupancies(struct document *document, const struct km_prediction *row)
{
    const double before = row->forecast.from.occupancy;
    const double after = row->forecast.to.occupancy;
    if (!(before > 0 && after > 0))
        return NULL;
    return document_text(document, "%s to %s", KM_PERCENT(before), KM_PERCENT(after));
}

static void add_kernel(struct document *document, struct table *table,
                       const struct km_analysis *analysis, const struct km_target *target,
                       const char *name, const struct km_prediction *row)
{
    const struct km_result *kernel = row->kernel;
    const struct km_forecast *forecast = &row->forecast;
    const struct km_device *from = row->from.device ? row->from.device : kernel->gpu;
    const bool people = document->audience.people;
    const bool known = km_known(forecast->seconds);
    const bool relaunched = km_target_changes_launch(target);
    const struct km_launch *launch = relaunched ? &row->launch : &kernel->facts->launch;
    const double ratio = kernel->seconds.mean / forecast->seconds;
    table_add(
        table,
        (struct cell[KM_COUNT(kernel_columns)]){
            text_cell(kernel->label),
            text_cell(kernel->facts->name),
            number_cell(km_only_if(kernel->index != KM_NOT_FOUND, (double)kernel->index)),
            text_cell(km_device_id(from)),
            text_cell(analysis->names_recur ? describe_origin(analysis->profile, kernel) : NULL),
            text_cell(km_device_id(target->device ? target->device : from)),
            text_cell(name),
            text_cell(describe_dimensions(document, launch->grid)),
            text_cell(describe_dimensions(document, launch->block)),
            number_cell(km_only_if(row->to.warps_per_block > 0, row->to.blocks_per_sm)),
            text_cell(people && relaunched ? describe_occupancies(document, row) : NULL),
            number_cell(km_positive(row->from.sm_hz)),
            number_cell(km_positive(row->to.sm_hz)),
            number_cell((double)kernel->facts->launches),
            number_cell(kernel->seconds.mean),
            time_cell(document, forecast->seconds),
            text_cell(people ? describe_interval(document, forecast->low, forecast->high) : NULL),
            time_cell(document, forecast->low),
            time_cell(document, forecast->high),
            people ? speed_up_cell(document, ratio) : text_cell(NULL),
            number_cell(ratio),
            text_cell(km_bound_name(forecast->bound)),
            text_cell(known ? km_basis_name(forecast->basis) : NULL),
            text_cell(people ? NULL : describe_doubts(document, row->doubts))});
}

static size_t rows_for(const struct document *document, const struct km_projections *projections)
{
    const size_t count = projections->view->count;
    const size_t most = projections->count > 1 ? ROWS_BESIDE_OTHERS : USUAL_ROWS;
    const size_t usual = document->audience.people ? most : count;
    const size_t top = document->audience.top ? document->audience.top : usual;
    return top < count ? top : count;
}

static size_t targets_for(const struct document *document, const struct km_projections *projections)
{
    if (!document->audience.people || projections->count == 1)
        return projections->count;
    return projections->count > MOST_LISTED_TARGETS ? 1 : projections->count;
}

static void add_kernels(struct document *document, const struct km_projections *projections)
{
    const struct km_view *view = projections->view;
    const size_t rows = rows_for(document, projections);
    struct table *table = NULL;
    struct column *columns =
        km_arena_copy(&document->arena, kernel_columns, KM_COUNT(kernel_columns), sizeof *columns);
    columns->title = view->of_operators ? "Operator" : "Kernel";
    if (document->audience.people && projections->count > 1 && view->count == 1)
        return; /* the table of targets says it all */
    for (size_t i = 0; i < targets_for(document, projections); i++) {
        const struct km_projection *it = &projections->items[i];
        const char *name = describe_target(document, projections, it);
        table = projections->count > 1
                    ? document_part(document, table, name, "predictions", columns,
                                    KM_COUNT(kernel_columns))
                    : document_table(document, "predictions", columns, KM_COUNT(kernel_columns));
        for (size_t row = 0; row < rows; row++)
            add_kernel(document, table, view->analysis, it->target, name, &it->rows[row]);
    }
    document->data = table;
    if (rows < view->count)
        document_record(document, LIST_CAVEATS, "more_kernels", NULL,
                        "The totals include %zu shorter row%s.", view->count - rows,
                        km_plural((double)(view->count - rows)))
            ->kind = BLOCK_LINE;
}

/* The steps */

static void add_steps(struct table *table, const char *target, const struct km_prediction *row)
{
    const struct km_breakdown *from = &row->forecast.from;
    const struct km_breakdown *to = &row->forecast.to;
    const bool product = row->forecast.basis == KM_BY_PRODUCT;
    struct step {
        const char *part;
        double before, after;
        enum km_unit unit;
    } steps[KM_GPU_PARTS + 5] = {{"Launch floor", from->floor, to->floor}};
    size_t count = 1;
    for (enum km_gpu_part part = 0; part < KM_GPU_PARTS; part++)
        steps[count++] = (struct step){km_part_title(part), from->busy[part], to->busy[part]};
    steps[count++] = (struct step){"Unexplained wait", from->wait, to->wait};
    steps[count++] =
        (struct step){"Time of a launch", row->kernel->seconds.mean, row->forecast.seconds};
    steps[count++] =
        (struct step){"Rounds on the busiest SM", from->rounds, to->rounds, KM_UNIT_NUMBER};
    steps[count++] =
        (struct step){"Its occupancy", from->occupancy, to->occupancy, KM_UNIT_PERCENT};
    for (const struct step *step = steps; step < steps + count - (product ? 2 : 0); step++)
        if (step->before + step->after > 0)
            table_add(table, (struct cell[KM_COUNT(step_columns)]){
                                 text_cell(row->kernel->facts->name), text_cell(target),
                                 text_cell(step->part), unit_cell(step->before, step->unit),
                                 unit_cell(step->after, step->unit)});
}

static void explain_steps(struct document *document, const struct km_projections *projections)
{
    struct table *table = NULL;
    bool kinds[2] = {0};
    for (size_t i = 0; i < targets_for(document, projections); i++) {
        const struct km_projection *it = &projections->items[i];
        const char *name = describe_target(document, projections, it);
        for (const struct km_prediction *row = it->rows;
             row < it->rows + rows_for(document, projections); row++) {
            if (!km_known(row->forecast.seconds))
                continue;
            const char *kernel =
                describe_kernel(document, projections->view->analysis, row->kernel);
            table =
                document_part(document, table, document_text(document, "%s, for %s", kernel, name),
                              "steps", step_columns, KM_COUNT(step_columns));
            add_steps(table, name, row);
            kinds[row->forecast.basis == KM_BY_PRODUCT] = true;
        }
    }
    if (kinds[false])
        document_say(document, BLOCK_NOTE,
                     "Each part's time is how long it alone would need. The parts overlap: a "
                     "launch takes the floor plus the fourth root of the sum of the others' fourth "
                     "powers, where only the busiest of an SM's pipes counts. Any measured time "
                     "that these parts do not explain is the wait.");
    if (kinds[true])
        document_say(document, BLOCK_NOTE,
                     "A library's product takes the floor plus the rest of its measured time, "
                     "which changes as the sum of its FLOPs' and its bytes' times does. Up to 10 "
                     "us that these do not explain follow the peak of one SM.");
}

void describe_predictions(struct document *document, const struct km_projections *projections,
                          bool explain)
{
    say_overruled(document, projections->view->analysis);
    if (document->audience.people && !(projections->items->covered > 0)) {
        say_doubts(document, projections);
        return;
    }
    say_sources(document, projections);
    say_target(document, projections);
    add_targets(document, projections);
    add_kernels(document, projections);
    say_total(document, projections);
    say_unscaled(document, projections);
    say_slow_source(document, projections);
    say_doubts(document, projections);
    if (explain)
        explain_steps(document, projections);
}
