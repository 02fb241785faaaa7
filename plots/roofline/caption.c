/* What a roofline chart says in words. */
#include <stdlib.h>
#include <string.h>

#include "model/device.h"
#include "plots/font.h"
#include "plots/layout.h"
#include "plots/names.h"
#include "plots/roofline/roofline.h"
#include "support/units.h"

/* "a", "a, b"... */
static const char *joined(struct km_sheet *sheet, const char *list, const char *separator,
                          const char *item)
{
    return km_sheet_text(sheet, "%s%s%s", list, *list && *item ? separator : "", item);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* The heading */

static const char *clock_text(struct km_sheet *sheet, const struct km_board *board)
{
    if (board->highest_hz > KM_LIKE_CLOCKS * board->lowest_hz)
        return km_sheet_text(sheet, "%.0f to %s (roofs at the highest)", board->lowest_hz / 1e6,
                             km_show(board->highest_hz, KM_UNIT_HERTZ).text);
    if (board->highest_hz > 0)
        return km_sheet_text(sheet, "%s", km_show(board->highest_hz, KM_UNIT_HERTZ).text);
    for (size_t i = 0; i < board->roof_count && board->device->sm_hz > 0; i++)
        if (board->roofs[i].source == KM_ROOF_DATASHEET)
            return km_sheet_text(sheet, "datasheet %s",
                                 km_show(board->device->sm_hz, KM_UNIT_HERTZ).text);
    return "";
}

/* What the points of a board have between them. */
struct census {
    unsigned levels, other_levels, precisions, origins;
    bool lower_bounds, mixed, arrows;
    size_t crowd;
    double crowd_share;
};

static void count_point(struct census *census, const struct km_point *point)
{
    const struct km_roofline *roofline = point->kernel->roofline;
    census->levels |= point->levels;
    census->precisions |= 1U << roofline->precision;
    census->origins |= 1U << roofline->work.flops[roofline->precision].origin;
    for (int level = 0; level < KM_LEVELS; level++) {
        if (!(point->levels & 1U << level))
            continue;
        census->origins |= 1U << roofline->work.bytes[level].origin;
        if (roofline->work.other_bytes[level] && !point->kernel->facts->typed)
            census->other_levels |= 1U << level;
    }
    census->lower_bounds |= km_point_is_lower_bound(point->kernel) ||
                            (point->before && km_point_is_lower_bound(point->before));
    census->mixed |= roofline->mixed;
    census->arrows |= point->before || point->gone;
    if (!point->name && point->mark_count) {
        census->crowd++;
        census->crowd_share += point->share;
    }
}

static const char *level_list(struct km_sheet *sheet, unsigned levels)
{
    const char *list = "";
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (levels & 1U << level)
            list =
                joined(sheet, list, levels >> (level + 1) ? ", " : " and ", km_level_title(level));
    return list;
}

static const char *origin_text(unsigned origins)
{
    if (origins & 1U << KM_DECLARED)
        return origins == 1U << KM_DECLARED ? "declared" : "some declared";
    if (origins & 1U << KM_DERIVED)
        return origins == 1U << KM_DERIVED ? "derived" : "partly derived";
    return "";
}

const char *km_caption_details(struct km_roofline_chart *chart, size_t index)
{
    struct km_sheet *sheet = chart->sheet;
    const struct km_board *board = &chart->boards[index];
    struct census census = {0};
    for (size_t i = 0; i < chart->point_count; i++)
        if (chart->points[i].board == index)
            count_point(&census, &chart->points[i]);
    const char *details = clock_text(sheet, board);
    if (!census.levels)
        return details;
    const char *work =
        km_sheet_text(sheet, "%s%s; %s bytes", km_precision_title(board->precision),
                      census.precisions == 1U << board->precision ? "" : " unless marked",
                      level_list(sheet, census.levels));
    return joined(sheet, joined(sheet, details, "; ", work), ", ", origin_text(census.origins));
}

/* The legend */

static void add_line_swatches(const struct km_roofline_chart *chart, struct km_legend *legend)
{
    static const char *const texts[] = {[KM_ROOF_CLOCKED] = "measured clock",
                                        [KM_ROOF_DATASHEET] = "datasheet",
                                        [KM_ROOF_NAMED] = "named ceiling",
                                        [KM_ROOF_EARLIER] = "earlier roof"};
    unsigned solid = 0;
    unsigned broken = 0;
    for (const struct km_board *board = chart->boards; board < chart->boards + chart->board_count;
         board++)
        for (const struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count;
             roof++)
            if (roof->visible && roof->line.pen.dash == KM_SOLID)
                solid |= 1U << roof->source;
            else if (roof->visible)
                broken |= 1U << roof->source;
    for (enum km_roof_source source = 0; source < KM_COUNT(texts); source++) {
        const bool sole_solid =
            broken && solid == 1U << KM_ROOF_CLOCKED && source == KM_ROOF_CLOCKED;
        if (sole_solid || broken & 1U << source)
            km_legend_add(legend, (struct km_swatch){texts[source], KM_SWATCH_LINE,
                                                     km_roof_pen(source, sole_solid)});
    }
    if (chart->has_ceilings)
        km_legend_add(legend, (struct km_swatch){"ceiling of the launch",
                                                 KM_SWATCH_LINE,
                                                 {KM_MUTED, 1.6, KM_DASH_DOT}});
}

static void add_legend(struct km_roofline_chart *chart, const struct census *census)
{
    struct km_legend legend = {0};
    const struct km_pen ink = {KM_MUTED};
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (census->levels & 1U << level && (census->levels != 1U << level || chart->has_paper))
            km_legend_add(&legend, (struct km_swatch){km_level_title(level), KM_SWATCH_MARK, ink,
                                                      (enum km_shape)level});
    if (chart->has_paper)
        km_legend_add(&legend, (struct km_swatch){"on paper", KM_SWATCH_MARK, ink, KM_TRIANGLE});
    if (census->lower_bounds)
        km_legend_add(&legend,
                      (struct km_swatch){"lower bound", KM_SWATCH_MARK, ink, .hollow = true});
    if (census->arrows) {
        km_legend_add(&legend, (struct km_swatch){"before", KM_SWATCH_MARK, {km_pale(KM_MUTED)}});
        km_legend_add(&legend, (struct km_swatch){"after", KM_SWATCH_MARK, ink});
    }
    add_line_swatches(chart, &legend);

    if (census->crowd) {
        const char *text = km_sheet_text(chart->sheet, "%zu more kernel%s, %s of the time",
                                         census->crowd, plural(census->crowd),
                                         km_show(census->crowd_share, KM_UNIT_PERCENT).text);
        km_legend_add(&legend, (struct km_swatch){text, KM_SWATCH_MARK, {KM_FAINT}, .minor = true});
    }
    if (chart->sized)
        km_legend_add(&legend, (struct km_swatch){"Marker area: share of time"});
    km_layout_legend(chart->sheet, &legend);
}

static void add_slope_legend(struct km_roofline_chart *chart)
{
    struct km_sheet *sheet = chart->sheet;
    struct km_legend legend = {0};
    const double room = sheet->style.width - sheet->indent - 10 * sheet->style.font;
    for (size_t i = 0; i < chart->omission_count; i++) {
        const struct km_omission *omission = &chart->omissions[i];
        if (!omission->slope.note)
            continue;
        if (!legend.count)
            km_layout_note(sheet, "With no FLOPs counted, a kernel lies somewhere on its line:");
        const char *name =
            km_font_shorten(&sheet->style, omission->kernel->label, room, &sheet->arena);
        km_legend_add(&legend, (struct km_swatch){joined(sheet, name, ", ", omission->slope.note),
                                                  KM_SWATCH_LINE, omission->slope.pen});
    }
    km_layout_legend(sheet, &legend);
}

static void add_key(struct km_roofline_chart *chart)
{
    struct km_sheet *sheet = chart->sheet;
    struct km_key_entry *entries = NULL;
    size_t count = 0;
    bool shares = false;
    for (size_t i = 0; i < chart->point_count; i++) {
        const struct km_point *point = &chart->points[i];
        const char *share =
            chart->compares || chart->view->count == 1 ? "" : km_chart_share(sheet, point->share);
        shares |= point->numbered && *share;
        if (point->numbered)
            *KM_APPEND(entries, count) = (struct km_key_entry){
                km_sheet_text(sheet, "%zu", i + 1), point->name, share, km_deep(point->colour)};
    }
    km_layout_key(sheet, entries, count);
    if (shares)
        km_layout_note(sheet, "Percentages are shares of kernel time.");
    free(entries);
}

/* The notes */

static const char *omitted_name(struct km_sheet *sheet, const struct km_result *kernel)
{
    const char *name =
        km_font_shorten(&sheet->style, kernel->label, 16 * sheet->style.font, &sheet->arena);
    const struct km_work *work = kernel->roofline ? &kernel->roofline->work : NULL;
    const double bandwidth = work ? work->bytes[KM_DRAM].value / work->seconds : NAN;
    if (!isfinite(bandwidth) || bandwidth == 0)
        return name;
    return km_sheet_text(sheet, "%s (DRAM %s)", name, km_show(bandwidth, KM_UNIT_BANDWIDTH).text);
}

/* Names the kernels that were left out for the same reason as the one at `first`. */
static void note_omissions(struct km_roofline_chart *chart, size_t first)
{
    struct km_sheet *sheet = chart->sheet;
    const char *reason = chart->omissions[first].reason;
    const size_t most =
        (size_t)(chart->choices->top ? chart->choices->top : sheet->style.names / 2);
    const char *list = "";
    size_t count = 0;
    for (size_t i = first; i < chart->omission_count; i++)
        if (strcmp(chart->omissions[i].reason, reason) == 0 && !chart->omissions[i].slope.note &&
            count++ < most)
            list = joined(sheet, list, "; ", omitted_name(sheet, chart->omissions[i].kernel));
    if (count > most)
        list = km_sheet_text(sheet, "%s; and %zu more", list, count - most);
    if (count)
        km_layout_note(sheet, km_sheet_text(sheet, "Not drawn (%s): %s.", reason, list));
}

static void note_all_omissions(struct km_roofline_chart *chart)
{
    struct km_index reasons = {0};
    for (size_t i = 0; i < chart->omission_count; i++) {
        const char *reason = chart->omissions[i].reason;
        const size_t known = reasons.count;
        if (km_index_add(&reasons, reason, strlen(reason)) == known)
            note_omissions(chart, i);
    }
    km_index_free(&reasons);
    if (chart->cut_count)
        km_layout_note(chart->sheet,
                       km_sheet_text(chart->sheet,
                                     "Left out: %zu shorter kernel%s, %s of the time.",
                                     chart->cut_count, plural(chart->cut_count),
                                     km_show(chart->cut_share, KM_UNIT_PERCENT).text));
}

/* The levels and precisions that kernels use or the user chose, but that have no roof. */
static const char *unknown_roofs(struct km_roofline_chart *chart, const struct km_board *board)
{
    const char *list = "";
    for (enum km_precision i = 0; i < KM_PRECISIONS; i++)
        if (board->unknown_precisions & 1U << i &&
            (chart->point_count || chart->choices->precisions))
            list = joined(chart->sheet, list, ", ", km_precision_title(i));
    return joined(chart->sheet, list, ", ", level_list(chart->sheet, board->unknown_levels));
}

/* The values of the roofs that had no room for a label. */
static void note_unlabelled(struct km_sheet *sheet, const struct km_board *board, bool datasheet)
{
    const char *list = "";
    for (const struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count; roof++)
        if (roof->visible && !roof->labelled && (roof->source == KM_ROOF_DATASHEET) == datasheet)
            list = km_sheet_text(sheet, "%s%s", joined(sheet, list, "; ", roof->line.note),
                                 roof->source == KM_ROOF_EARLIER ? " before" : "");
    const char *title = datasheet ? "Datasheet" : "Further roofs";
    if (sheet->panel_count > 1)
        title = joined(sheet, title, " of ", km_device_title(board->device));
    if (*list)
        km_layout_note(sheet, km_sheet_text(sheet, "%s: %s.", title, list));
}

static void note_roofs(struct km_roofline_chart *chart, const struct km_board *board)
{
    struct km_sheet *sheet = chart->sheet;
    const char *title = km_device_title(board->device);
    const char *unknown = unknown_roofs(chart, board);
    note_unlabelled(sheet, board, false);
    note_unlabelled(sheet, board, true);
    if (!board->roof_count)
        km_layout_note(sheet, km_sheet_text(sheet, "No roofs are known for %s.", title));
    else if (*unknown)
        km_layout_note(sheet, km_sheet_text(sheet, "Unknown roofs of %s: %s.", title, unknown));
    if (board->earlier && strcmp(km_device_title(board->earlier), title) != 0)
        km_layout_note(sheet, km_sheet_text(sheet, "The earlier run was on %s.",
                                            km_device_title(board->earlier)));
}

void km_caption_add(struct km_roofline_chart *chart)
{
    struct km_sheet *sheet = chart->sheet;
    struct census census = {0};
    for (size_t i = 0; i < chart->point_count; i++)
        count_point(&census, &chart->points[i]);
    add_legend(chart, &census);
    add_slope_legend(chart);
    add_key(chart);
    for (size_t i = 0; i < chart->board_count; i++)
        note_roofs(chart, &chart->boards[i]);
    if (census.other_levels)
        km_layout_note(
            sheet,
            km_sheet_text(
                sheet,
                "%s bytes are all traffic, not only the return path that the roof describes.",
                level_list(sheet, census.other_levels)));
    if (census.mixed)
        km_layout_note(sheet, "Some points are means over launches that did different work.");
    note_all_omissions(chart);
}
