/* Charts with a row for each kernel. */
#include <string.h>

#include "model/device.h"
#include "plots/charts.h"
#include "plots/font.h"
#include "plots/knob.h"
#include "plots/layout.h"
#include "plots/names.h"
#include "support/units.h"

struct bars {
    struct km_sheet *sheet;
    const struct km_view *view;
    const struct km_result **kernels; /* that have the figure; the first `count` are drawn */
    size_t count, known;
    const char **names, **values; /* left and right of each row, with room for one more */
};

static struct bars choose(struct km_sheet *sheet, const struct km_chart_choices *choices,
                          const struct km_view *view, bool (*has_figure)(const struct km_result *))
{
    struct bars bars = {sheet, view, km_chart_ranking(sheet, view)};
    for (size_t i = 0; i < view->count; i++)
        if (has_figure(bars.kernels[i]))
            bars.kernels[bars.known++] = bars.kernels[i];
    const size_t wanted = (size_t)(choices->top ? choices->top : 2 * sheet->style.names);
    bars.count = bars.known <= wanted + !choices->top ? bars.known : wanted;
    bars.names = km_arena_alloc(&sheet->arena, bars.count + 1, sizeof *bars.names);
    bars.values = km_arena_alloc(&sheet->arena, bars.count + 1, sizeof *bars.values);
    for (size_t i = 0; i < bars.count; i++)
        bars.names[i] = km_chart_name(sheet, view->analysis, bars.kernels, bars.count, i);
    return bars;
}

static double widest(const struct km_style *style, const char *const *texts, size_t count)
{
    double width = 0;
    for (size_t i = 0; i < count; i++)
        width = fmax(width, km_font_width(style, texts[i]));
    return width;
}

static const char *heading(const struct bars *bars)
{
    for (size_t i = 1; i < bars->count; i++)
        if (bars->kernels[i]->facts->device != bars->kernels[0]->facts->device)
            return NULL;
    return bars->count
               ? km_device_title(&bars->view->analysis->devices[bars->kernels[0]->facts->device])
               : NULL;
}

/* The part of a row from 0 to `value`, as high as that share of the row. */
static struct km_box bar(const struct km_sheet *sheet, size_t row, double value, double share)
{
    const struct km_xy start = km_panel_place(sheet->panels, 0, (double)row - share / 2);
    const struct km_xy end = km_panel_place(sheet->panels, value, (double)row + share / 2);
    if (sheet->style.terminal) {
        const double y = (start.y + end.y) / 2;
        return (struct km_box){start.x + sheet->style.cell / 2, y - sheet->style.line / 2,
                               end.x + sheet->style.cell / 2, y + sheet->style.line / 2};
    }
    return (struct km_box){start.x, start.y, end.x, end.y};
}

static void add_panel(const struct bars *bars, size_t rows, struct km_frame frame)
{
    struct km_sheet *sheet = bars->sheet;
    const struct km_style *style = &sheet->style;
    const double names = fmin(widest(style, bars->names, rows), 0.42 * style->width);
    const double values = widest(style, bars->values, rows);
    const double end = style->terminal ? 1 : 0.65;
    const double space = style->font / 2;
    frame.name = heading(bars);
    frame.y = (struct km_axis){fmax((double)rows, 1) - 1 + end, -end};
    const double ticks = (style->width - names - values) / (3.5 * style->font);
    frame.x = km_decimal_axis(0, frame.x.max, fmin(ticks, 8), frame.x.title);
    frame.x.grid = true;
    const double height = (frame.y.min - frame.y.max) * style->line * (style->terminal ? 1 : 1.3);
    km_layout_row(sheet, &(struct km_row){&frame, 1, 1, height, 1.02 * names + space,
                                          values + space + style->cell});
    const struct km_box *box = &sheet->panels->box;
    for (size_t i = 0; i < rows; i++) {
        const double y = km_panel_place(sheet->panels, 0, (double)i).y;
        const char *name = km_font_shorten(style, bars->names[i], names, &sheet->arena);
        km_sheet_label(sheet,
                       (struct km_label){KM_PAGE, name, {box->left - space, y}, KM_RIGHT, KM_INK});
        km_sheet_label(
            sheet,
            (struct km_label){
                KM_PAGE, bars->values[i], {box->right + space + values, y}, KM_RIGHT, KM_MUTED});
    }
}

static void note_rest(const struct bars *bars, size_t count, const char *reason)
{
    if (count)
        km_layout_note(bars->sheet, km_sheet_text(bars->sheet, "Not drawn: %zu kernel%s %s.", count,
                                                  count == 1 ? "" : "s", reason));
}

/* Time */

static bool is_timed(const struct km_result *kernel)
{
    return kernel->seconds.launches > 0 && isfinite(kernel->seconds.total);
}

struct time_unit {
    double seconds;
    const char *symbol;
};

static const struct time_unit *time_unit(double seconds)
{
    static const struct time_unit units[] = {{1, "s"}, {1e-3, "ms"}, {1e-6, "\u00b5s"}};
    size_t i = 0;
    while (i + 1 < KM_COUNT(units) && seconds < units[i].seconds)
        i++;
    return &units[i];
}

void km_chart_times(struct km_sheet *sheet, const struct km_chart_choices *choices,
                    const struct km_view *view)
{
    const struct bars bars = choose(sheet, choices, view, is_timed);
    const size_t rows = bars.count + (bars.known > bars.count);
    double *seconds = km_arena_alloc(&sheet->arena, bars.count + 1, sizeof *seconds);
    for (size_t i = 0; i < bars.known; i++)
        seconds[i < bars.count ? i : bars.count] += bars.kernels[i]->seconds.total;
    bars.names[bars.count] = km_sheet_text(sheet, "%zu more", bars.known - bars.count);
    double longest = 1e-9;
    for (size_t i = 0; i < rows; i++) {
        longest = fmax(longest, seconds[i]);
        bars.values[i] = km_chart_share(sheet, seconds[i] / view->seconds);
    }
    const struct time_unit *unit = time_unit(longest);
    const char *total =
        km_sheet_text(sheet, "%s %s in kernels",
                      km_show(view->seconds / unit->seconds, KM_UNIT_NUMBER).text, unit->symbol);
    const char *title = km_sheet_text(sheet, "Total time (%s)", unit->symbol);
    add_panel(&bars, rows,
              (struct km_frame){.details = rows ? total : NULL,
                                .x = {0, 1.04 * longest / unit->seconds, .title = title}});
    for (size_t i = 0; i < rows; i++)
        km_sheet_tile(sheet, (struct km_tile){
                                 0, bar(sheet, i, seconds[i] / unit->seconds, 0.62),
                                 i < bars.count ? km_hue(&sheet->style, KM_BLUE) : KM_FAINT, '#'});
    note_rest(&bars, view->count - bars.known, "with no time");
}

/* Occupancy */

static bool has_occupancy(const struct km_result *kernel)
{
    return kernel->has_occupancy || isfinite(km_kernel_achieved(kernel));
}

static const char *occupancy_text(struct km_sheet *sheet, const struct km_result *kernel)
{
    if (kernel->has_occupancy && !kernel->occupancy.blocks_per_sm)
        return "cannot launch";
    const double theoretical = kernel->has_occupancy ? kernel->occupancy.theoretical : NAN;
    if (isnan(km_kernel_achieved(kernel)))
        return km_sheet_text(sheet, "%s", km_show(theoretical, KM_UNIT_PERCENT).text);
    return km_sheet_text(sheet, "%.0f of %s", round(100 * km_kernel_achieved(kernel)),
                         km_show(round(100 * theoretical) / 100, KM_UNIT_PERCENT).text);
}

enum series { THEORETICAL, ACHIEVED, EXPECTED, SERIES };

static double value_of(const struct km_result *kernel, enum series series)
{
    const double values[SERIES] = {kernel->has_occupancy ? kernel->occupancy.theoretical : NAN,
                                   km_kernel_achieved(kernel), kernel->expected_occupancy};
    return values[series];
}

static bool has_series(const struct bars *bars, enum series series)
{
    for (size_t i = 0; i < bars->count; i++)
        if (value_of(bars->kernels[i], series) > 0)
            return true;
    return false;
}

/* Each series lies over the one before, and is narrower. */
static void draw_series(const struct bars *bars, enum series series, const struct km_swatch *swatch)
{
    struct km_sheet *sheet = bars->sheet;
    for (size_t i = 0; i < bars->count; i++) {
        const double value = value_of(bars->kernels[i], series);
        const double percent = fmin(100 * value, sheet->panels->x.max);
        if (!(value > 0))
            continue;
        if (swatch->kind == KM_SWATCH_TILE)
            km_sheet_tile(sheet, (struct km_tile){0, bar(sheet, i, percent, series ? 0.3 : 0.7),
                                                  swatch->pen.colour, swatch->glyph});
        else
            km_sheet_mark(sheet, (struct km_mark){
                                     0, km_panel_place(sheet->panels, percent, (double)i),
                                     swatch->shape, 0.25 * sheet->style.font, swatch->pen.colour});
    }
}

/* What a launch that options describe was given. */
static const char *settings_of(const struct bars *bars)
{
    const struct km_result *kernel = bars->count ? bars->kernels[0] : NULL;
    struct km_block block;
    if (!kernel || !km_chart_is_hypothetical(kernel) || kernel->facts->block_assumed ||
        !km_knob_block(kernel, &kernel->gpu->limits, &block))
        return NULL;
    for (size_t i = 1; i < bars->count; i++)
        if (memcmp(&bars->kernels[i]->facts->launch, &kernel->facts->launch,
                   sizeof kernel->facts->launch) != 0)
            return NULL;
    return km_knob_settings(&bars->sheet->arena, &block, 0);
}

void km_chart_occupancies(struct km_sheet *sheet, const struct km_chart_choices *choices,
                          const struct km_view *view)
{
    const struct bars bars = choose(sheet, choices, view, has_occupancy);
    const bool alone = !has_series(&bars, ACHIEVED) && !has_series(&bars, EXPECTED);
    const unsigned blue = km_hue(&sheet->style, KM_BLUE);
    const struct km_swatch swatches[SERIES] = {{"theoretical",
                                                KM_SWATCH_TILE,
                                                {km_blend(blue, KM_PAPER, alone ? 0 : 0.72)},
                                                .glyph = alone ? '#' : '-'},
                                               {"achieved", KM_SWATCH_TILE, {blue}, .glyph = '#'},
                                               {"expected for the grid",
                                                KM_SWATCH_MARK,
                                                {km_hue(&sheet->style, KM_VERMILION)},
                                                KM_DIAMOND}};
    for (size_t i = 0; i < bars.count; i++)
        bars.values[i] = occupancy_text(sheet, bars.kernels[i]);
    const char *title = alone ? "Theoretical occupancy (%)" : "Occupancy (%)";
    add_panel(&bars, bars.count,
              (struct km_frame){.details = settings_of(&bars), .x = {0, 104, .title = title}});
    sheet->panels->x.step = 25;
    struct km_legend legend = {0};
    for (enum series series = 0; series < SERIES; series++) {
        draw_series(&bars, series, &swatches[series]);
        if (!alone && has_series(&bars, series))
            km_legend_add(&legend, swatches[series]);
    }
    km_layout_legend(sheet, &legend);
    note_rest(&bars, bars.known - bars.count, "beyond these");
    note_rest(&bars, view->count - bars.known, "of unknown occupancy");
}
