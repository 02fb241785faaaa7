#include "views/chart/predictions.h"

#include <string.h>

#include "model/roofline/roofline.h"
#include "views/chart/bars.h"
#include "views/chart/roofline.h"
#include "views/predict/target.h"

static const char *name_of(struct km_sheet *sheet, const struct km_projections *projections,
                           size_t target)
{
    struct document scratch = {0};
    const char *name = km_sheet_text(
        sheet, "%s", describe_target(&scratch, projections, &projections->items[target]));
    document_free(&scratch);
    return name;
}

static struct km_bar bar_of(struct km_sheet *sheet, const char *name, double measured,
                            const double times[3])
{
    if (!km_known(times[0]))
        return (struct km_bar){name, "not predicted"};
    return (struct km_bar){
        name,
        km_sheet_text(sheet, "%sx", km_show(measured / times[0], KM_UNIT_NUMBER).text),
        {times[0]},
        times[1],
        times[2]};
}

static void draw_bars(struct km_sheet *sheet, struct km_bars *bars, const char *quantity,
                      const char *sentence)
{
    double longest = 0;
    for (size_t i = 0; i < bars->count; i++)
        longest = fmax(longest, bars->bars[i].values[0]);
    bars->interval = "80% interval";
    bars->layers[0] =
        (struct km_swatch){NULL, KM_SWATCH_TILE, {km_hue(&sheet->style, KM_BLUE)}, .glyph = '#'};
    bars_in_time(sheet, bars, quantity, longest);
    chart_describe(sheet, sentence);
    km_bars_draw(sheet, bars);
    km_layout_note(sheet, "Beside each bar is the speed-up over the measured time.");
}

static size_t most_bars(const struct km_sheet *sheet, const struct chart_choices *choices,
                        size_t count)
{
    return (size_t)fmin((double)count, choices->top ? fmin(choices->top, CAST_MOST_NAMES)
                                                    : 2 * sheet->style.names);
}

static void draw_targets(struct km_sheet *sheet, const struct chart_choices *choices,
                         const struct km_projections *projections)
{
    const size_t count = most_bars(sheet, choices, projections->count);
    struct km_bar *rows = km_arena_alloc(&sheet->arena, count + 1, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        const struct km_projection *it = &projections->items[i];
        const double times[] = {km_only_if(it->complete, it->seconds), it->low, it->high};
        rows[i] = bar_of(sheet, name_of(sheet, projections, i), it->covered, times);
    }
    rows[count] = (struct km_bar){"measured",
                                  km_sheet_text(sheet, "%s", KM_SECONDS(projections->measured)),
                                  {projections->measured},
                                  .rest = true};
    struct km_bars bars = {"Predicted time on each target", .bars = rows, .count = count + 1};
    draw_bars(sheet, &bars, "Time in kernels", "The predicted time of all kernels on each target.");
}

static void draw_kernels(struct km_sheet *sheet, const struct chart_choices *choices,
                         const struct km_projections *projections)
{
    const size_t count = most_bars(sheet, choices, projections->view->count);
    struct km_bar *rows = km_arena_alloc(&sheet->arena, count, sizeof *rows);
    struct cast cast = {projections->view->analysis,
                        km_arena_alloc(&sheet->arena, count, sizeof *cast.members), count,
                        .run_count = 1};
    for (size_t i = 0; i < count; i++)
        cast.members[i].kernel = projections->items->rows[i].kernel;
    const char **names = cast_names(sheet, &cast, count, false);
    for (size_t i = 0; i < count; i++) {
        const struct km_forecast *forecast = &projections->items->rows[i].forecast;
        const struct km_times *seconds = &cast.members[i].kernel->seconds;
        const double launches = (double)seconds->launches;
        const double times[] = {launches * forecast->seconds, launches * forecast->low,
                                launches * forecast->high};
        rows[i] = bar_of(sheet, names[i], seconds->total, times);
    }
    struct km_bars bars = {km_sheet_text(sheet, "Predicted for %s", name_of(sheet, projections, 0)),
                           .bars = rows, .count = count};
    if (count < projections->view->count)
        bars.details =
            km_sheet_text(sheet, "the %zu longest of %zu", count, projections->view->count);
    draw_bars(sheet, &bars, "Total time", "The predicted time in each kernel.");
}

/* The kernel as it would be measured on the target. */
static struct km_result *moved_result(struct km_arena *arena, const struct km_prediction *row)
{
    struct km_result *moved = km_arena_copy(arena, row->kernel, 1, sizeof *moved);
    const struct km_work *was = &row->kernel->roofline->work;
    const double ratio = row->forecast.seconds / row->kernel->seconds.mean;
    struct km_work work = km_unknown_work();
    memcpy(work.flops, was->flops, sizeof work.flops);
    work.bytes[KM_DRAM] = was->bytes[KM_DRAM];
    work.instructions = was->instructions;
    work.all_flops = was->all_flops;
    work.all_flops.origin = KM_PREDICTED;
    work.seconds = ratio * was->seconds;
    work.sm_hz = row->to.sm_hz;
    work.dram_hz = row->to.dram_hz;
    moved->gpu = row->to.device == row->from.device ? row->kernel->gpu : row->to.device;
    moved->seconds.mean *= ratio;
    moved->seconds.total *= ratio;
    moved->roofline = km_arena_copy(arena, &(struct km_roofline){work}, 1, sizeof *moved->roofline);
    km_roofline_place(&row->launch, moved->gpu, false, moved->roofline);
    return moved;
}

static void draw_predictions(struct km_sheet *sheet, const struct chart_choices *choices,
                             const void *subject)
{
    const struct km_projections *projections = subject;
    const struct km_view *view = projections->view;
    struct km_pair *pairs = km_arena_alloc(&sheet->arena, view->count, sizeof *pairs);
    size_t count = 0;
    bool has_place = false;
    for (const struct km_prediction *row = projections->items->rows;
         projections->count == 1 && row < projections->items->rows + view->count; row++)
        if (km_known(row->forecast.seconds)) {
            pairs[count++] = (struct km_pair){row->kernel, moved_result(&sheet->arena, row)};
            has_place |= row->kernel->roofline->intensity[KM_DRAM].value > 0;
        }
    if (has_place)
        draw_moves(sheet, choices,
                   &(struct chart_moves){view->analysis, pairs, count, {"measured", "predicted"}});
    else
        (projections->count > 1 ? draw_targets : draw_kernels)(sheet, choices, projections);
}

bool chart_predictions(const struct chart_options *options,
                       const struct km_projections *projections, struct km_error *error)
{
    return chart_write(options, draw_predictions, projections, error);
}
