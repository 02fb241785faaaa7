#include "plots/roofline/draw.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "model/unknown.h"
#include "plots/font.h"
#include "plots/roofline/points.h"
#include "plots/roofline/roofs.h"
#include "support/text.h"
#include "support/units.h"

/* Past this, x gets absurd, and the labels of flat roofs go before their lines. */
static const double MOST_DECADES_FOR_LABELS = 1.3;

/* Ranges. A km_box holds values here, with `top` the higher. */

static void take_in(struct km_box *extent, struct km_xy values)
{
    const double x = km_is_drawable(values.x) ? values.x : NAN;
    const double y = km_is_drawable(values.y) ? values.y : NAN;
    *extent = (struct km_box){fmin(extent->left, x), fmax(extent->top, y), fmax(extent->right, x),
                              fmin(extent->bottom, y)};
}

/* Takes in the ridges, and enough of the slopes to show them. */
static void take_in_panel(struct km_box *extent, const struct km_roof_panel *panel)
{
    double last_corner = NAN;
    for (const struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count;
         roof++) {
        const double corner = km_roof_corner(panel, roof);
        const double height = roof->slope ? NAN : roof->value;
        last_corner = fmax(last_corner, corner);
        take_in(extent, (struct km_xy){corner, height});
        take_in(extent, (struct km_xy){corner / 2, height / 2});
    }
    extent->left = fmin(extent->left, last_corner / 25);
    extent->bottom = fmin(extent->bottom, km_roofs_highest(panel, false, NULL) / 12);
    for (size_t i = 0; i < panel->guide_count; i++)
        take_in(extent, panel->guides[i].from);
}

/* As powers of ten. */
static struct km_box data_extent(const struct km_roof_plot *plot)
{
    struct km_box extent = {NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < plot->point_count; i++)
        for (size_t j = 0; j < plot->points[i].spot_count; j++)
            take_in(&extent, plot->points[i].spots[j].values);
    for (size_t i = 0; i < plot->panel_count; i++)
        take_in_panel(&extent, &plot->panels[i]);
    if (!km_known(extent.left))
        extent = (struct km_box){0.1, extent.top, 100, extent.bottom};
    for (size_t i = 0; i < plot->panel_count; i++) {
        const double slope = km_roofs_highest(&plot->panels[i], true, NULL);
        extent.bottom = fmin(extent.bottom, extent.left * slope);
        if (!km_known(km_roofs_highest(&plot->panels[i], false, NULL)))
            extent.top = fmax(extent.top, extent.right * slope);
    }
    if (!km_known(extent.top))
        extent = (struct km_box){extent.left, 1e13, extent.right, 1e10};
    return (struct km_box){log10(extent.left), log10(extent.top), log10(extent.right),
                           log10(extent.bottom)};
}

/* The right end, as a power of ten, that leaves each flat roof long enough for its label. */
static double room_for_labels(struct km_sheet *sheet, const struct km_roof_plot *plot, double left,
                              double width)
{
    double right = NAN;
    for (const struct km_roof_panel *panel = plot->panels; panel < plot->panels + plot->panel_count;
         panel++)
        for (const struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count;
             roof++) {
            /* The label of the highest roof may overhang, as nothing is above it. */
            const bool overhangs =
                roof->value >= km_roofs_highest(panel, false, NULL) && !*plot->regions;
            const double needed =
                km_font_width(&sheet->style, km_roof_text(sheet, roof)) * (overhangs ? 0.6 : 1);
            const double share = fmin((needed + sheet->style.font / 2) / width, 0.48);
            if (!roof->slope)
                right =
                    fmax(right, left + (log10(km_roof_corner(panel, roof)) - left) / (1 - share));
        }
    return right;
}

/* Ten to that power, taken down or up to 1, 2 or 5 times a power of ten. */
static double rounded(double exponent, bool up)
{
    static const double steps[] = {1, 2, 5, 10};
    const double rest = pow(10, exponent - floor(exponent));
    return pow(10, floor(exponent)) * steps[(rest >= 2) + (rest >= 5) + up];
}

/* `stretch` has the decades to add on the left and on the right. */
static struct km_frame choose_axes(struct km_sheet *sheet, const struct km_roof_plot *plot,
                                   struct km_box stretch, struct km_xy size)
{
    const double em = sheet->style.font;
    struct km_box data = data_extent(plot);
    data.left -= stretch.left;
    data.bottom -= stretch.left;
    const struct km_xy air = {fmax(data.right - data.left, 1) * 3 * em / size.x,
                              fmax(data.top - data.bottom, 1) * 2 * em / size.y};
    struct km_box range = {.left = rounded(data.left - air.x, false),
                           .bottom = rounded(data.bottom - air.y, false)};
    const double headroom = 2.1 * em / size.y;
    range.top = pow(10, data.top + (data.top - log10(range.bottom)) * headroom / (1 - headroom));
    const double right = fmin(room_for_labels(sheet, plot, log10(range.left), size.x),
                              data.right + MOST_DECADES_FOR_LABELS);
    range.right = rounded(fmax(right, data.right + air.x) + stretch.right, true);
    if (plot->x_range[1] > 0)
        range = (struct km_box){plot->x_range[0], range.top, plot->x_range[1], range.bottom};
    if (plot->y_range[1] > 0)
        range = (struct km_box){range.left, plot->y_range[1], range.right, plot->y_range[0]};
    const bool tera = plot->y_titles[1] && range.bottom > 1.5e8 && range.top > 1e12;
    const double unit = tera ? 1e12 : 1e9;
    const bool long_labels = range.right >= 1e4 || range.left <= 1e-3;
    const bool narrow = km_font_width(&sheet->style, *plot->x_titles) > size.x;
    struct km_frame frame = {.x = km_log_axis(range.left, range.right,
                                              size.x / ((long_labels ? 3.2 : 2.7) * em),
                                              plot->x_titles[narrow]),
                             .y = km_log_axis(range.bottom / unit, range.top / unit,
                                              size.y / (1.5 * em), plot->y_titles[tera])};
    frame.y.unit = unit;
    return frame;
}

/* Lays the panels out on shared axes: four as two rows of two, say. */
static void add_panels(struct km_sheet *sheet, struct km_roof_plot *plot, struct km_box stretch)
{
    const size_t count = plot->panel_count;
    const size_t most = (size_t)sheet->style.columns;
    const size_t rows = (count + most - 1) / most;
    struct km_frame *frames = km_arena_alloc(&sheet->arena, count, sizeof *frames);
    struct km_panel_row row = {.columns = (count + rows - 1) / rows};
    const double width = km_layout_panel_width(sheet, row.columns);
    /* More labels than usual get more room. */
    const double labels = (double)plot->named - 2 * sheet->style.names;
    row.height = fmin(sheet->style.plot_height * (rows > 1 ? 0.85 : 1), width) *
                 (1 + fmin(fmax(labels, 0) / 60, 1.5));
    const struct km_frame axes =
        choose_axes(sheet, plot, stretch, (struct km_xy){width, row.height});
    for (size_t i = 0; i < count; i++) {
        plot->panels[i].index = (int)(sheet->panel_count + i);
        frames[i] =
            (struct km_frame){plot->panels[i].name, plot->panels[i].details, axes.x, axes.y};
    }
    for (size_t first = 0; first < count; first += row.columns) {
        row.frames = frames + first;
        row.count = count - first < row.columns ? count - first : row.columns;
        km_layout_row(sheet, &row);
    }
}

static void fill_panel(struct km_sheet *sheet, struct km_roof_plot *plot, size_t index)
{
    struct km_roof_panel *panel = &plot->panels[index];
    km_roofs_draw(sheet, panel, *plot->regions);
    km_points_draw(sheet, plot, index);
    struct km_placer placer;
    km_placer_init(&placer, sheet, panel->index);
    km_roofs_label(&placer, panel);
    km_points_label(&placer, plot, index);
    km_roofs_label_ridges(&placer, panel, plot->regions);
    km_placer_free(&placer);
}

/* Where the points leave a main roof no room for its label, starts again with wider axes. */
static void draw_panels(struct km_sheet *sheet, struct km_roof_plot *plot)
{
    const struct km_sheet blank = *sheet;
    struct km_box stretch = {0};
    for (int tries = plot->x_range[1] > 0 ? 1 : 3; tries > 0; tries--) {
        km_sheet_rewind(sheet, &blank);
        km_points_prepare(&sheet->style, plot);
        add_panels(sheet, plot, stretch);
        bool cramped[2] = {false, false}; /* a flat roof, and a slope */
        for (size_t i = 0; i < plot->panel_count; i++) {
            const struct km_roof_panel *panel = &plot->panels[i];
            fill_panel(sheet, plot, i);
            for (const struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count;
                 roof++)
                cramped[roof->slope] |= roof->main && roof->visible && !roof->labelled;
        }
        if (!cramped[0] && !cramped[1])
            return;
        stretch.right += 0.4 * cramped[0];
        stretch.left += 0.4 * cramped[1];
    }
}

/* Under the panels */

/* Roofs that all have one origin need no legend. */
static void add_roof_swatches(struct km_roof_plot *plot)
{
    const size_t first = plot->legend.count;
    for (const struct km_roof_panel *panel = plot->panels; panel < plot->panels + plot->panel_count;
         panel++)
        for (size_t i = 0; i < panel->roof_count; i++)
            if (panel->roofs[i].visible)
                km_legend_add(&plot->legend,
                              (struct km_swatch){panel->roofs[i].origin, KM_SWATCH_LINE,
                                                 panel->roofs[i].pen});
    if (plot->legend.count == first + 1)
        plot->legend.count = first;
}

static bool is_in_sight(const struct km_point *point)
{
    for (size_t i = 0; i < point->spot_count; i++)
        if (point->spots[i].mark != SIZE_MAX)
            return true;
    return false;
}

static void add_legend(struct km_sheet *sheet, struct km_roof_plot *plot)
{
    size_t crowd = 0;
    double share = 0;
    for (const struct km_point *point = plot->points; point < plot->points + plot->point_count;
         point++)
        if (!point->named && is_in_sight(point)) {
            crowd++;
            share += point->share;
        }
    add_roof_swatches(plot);
    const char *text =
        km_sheet_text(sheet, "%zu more %s%s", crowd, plot->noun, km_plural((double)crowd));
    if (plot->whole)
        text = km_sheet_text(sheet, "%s, %s of %s", text, KM_PERCENT(share), plot->whole);
    if (crowd)
        km_legend_add(&plot->legend,
                      (struct km_swatch){text, KM_SWATCH_MARK, {KM_FAINT}, .minor = true});
    if (plot->size_means)
        km_legend_add(&plot->legend, (struct km_swatch){plot->size_means});
    km_layout_legend(sheet, &plot->legend);
}

static void add_key(struct km_sheet *sheet, const struct km_roof_plot *plot)
{
    struct km_key_entry *entries = km_arena_alloc(&sheet->arena, plot->named, sizeof *entries);
    size_t count = 0;
    bool shares = false;
    for (size_t i = 0; i < plot->named; i++) {
        const struct km_point *point = &plot->points[i];
        shares |= point->numbered && *point->text;
        if (point->numbered)
            entries[count++] =
                (struct km_key_entry){km_sheet_text(sheet, "%zu", i + 1), point->name, point->text,
                                      km_deep(point->colour)};
    }
    km_layout_key(sheet, entries, count);
    if (shares)
        km_layout_note(sheet, "%s", plot->text_means);
}

/* Gives the values of the roofs that had no room for a label. */
static void note_unlabelled(struct km_sheet *sheet, const struct km_roof_plot *plot,
                            const struct km_roof_panel *panel)
{
    const char *list = "";
    for (const struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count; roof++)
        if (roof->visible && !roof->labelled)
            list = km_sheet_join(sheet, list, "; ",
                                 km_sheet_text(sheet, "%s (%s)", roof->line.note, roof->origin));
    if (*list && plot->panel_count > 1 && *panel->name)
        km_layout_note(sheet, "Further roofs (%s): %s.", panel->name, list);
    else if (*list)
        km_layout_note(sheet, "Further roofs: %s.", list);
}

static void note_out_of_sight(struct km_sheet *sheet, const struct km_roof_plot *plot)
{
    struct km_name_list names = {0};
    for (size_t i = 0; i < plot->point_count; i++)
        if (!is_in_sight(&plot->points[i]))
            km_name_list_add(sheet, &names, plot->points[i].name);
    km_layout_omitted(sheet, "outside the axes", &names);
}

void km_roof_plot_draw(struct km_sheet *sheet, struct km_roof_plot *plot)
{
    draw_panels(sheet, plot);
    add_legend(sheet, plot);
    add_key(sheet, plot);
    note_out_of_sight(sheet, plot);
    for (size_t i = 0; i < plot->panel_count; i++) {
        note_unlabelled(sheet, plot, &plot->panels[i]);
        free(plot->panels[i].roofs);
        free(plot->panels[i].guides);
    }
    for (size_t i = 0; i < plot->point_count; i++)
        free(plot->points[i].spots);
    free(plot->panels);
    free(plot->points);
}
