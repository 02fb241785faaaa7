/* The kernels of a roofline chart. */
#include <stdlib.h>

#include "model/device.h"
#include "plots/font.h"
#include "plots/names.h"
#include "plots/roofline/roofline.h"
#include "support/text.h"
#include "support/units.h"

/* Beyond these a figure is a slip of the keyboard, and no axis could hold it. */
static bool is_drawable(double value)
{
    return value > 1e-30 && value < 1e30;
}

static double rate_of(const struct km_result *kernel)
{
    return kernel->roofline->work.all_flops.value / kernel->roofline->work.seconds;
}

static struct km_xy values_of(const struct km_result *kernel, int level)
{
    return (struct km_xy){kernel->roofline->intensity[level].value, rate_of(kernel)};
}

static int first_level(unsigned levels)
{
    return __builtin_ctz(levels);
}

/* The furthest level that is known, L2 too if the data stayed there, and all that were typed in. */
static unsigned levels_of(const struct km_result *kernel, unsigned wanted)
{
    unsigned known = 0;
    for (int level = 0; level < KM_LEVELS; level++)
        known |= is_drawable(kernel->roofline->intensity[level].value) ? 1U << level : 0;
    if (wanted || !known || kernel->facts->typed)
        return wanted ? known & wanted : known;
    return 1U << first_level(known) | (kernel->roofline->cached ? known & 1U << KM_L2 : 0);
}

bool km_point_lacks_flops(const struct km_result *kernel)
{
    const struct km_roofline *roofline = kernel->roofline;
    return !(roofline->work.all_flops.value > 0) && km_may_be_more(roofline->work.all_flops);
}

/* Why a kernel has no place on the chart, or NULL if it has one. */
static const char *obstacle_of(const struct km_result *kernel, unsigned wanted)
{
    const struct km_roofline *roofline = kernel->roofline;
    if (!roofline)
        return "not measured";
    if (km_point_lacks_flops(kernel))
        return "FLOPs not counted";
    if (roofline->work.all_flops.value == 0)
        return "no FLOPs";
    if (!is_drawable(rate_of(kernel)))
        return "not timed";
    return levels_of(kernel, wanted) ? NULL : "no bytes counted";
}

bool km_point_is_lower_bound(const struct km_result *kernel)
{
    return km_may_be_more(kernel->roofline->fraction_of_roof);
}

void km_points_add(struct km_roofline_chart *chart, struct km_point point)
{
    const struct km_chart_choices *choices = chart->choices;
    if (choices->top && chart->point_count == (size_t)choices->top) {
        chart->cut_count++;
        chart->cut_share += point.share;
        return;
    }
    const char *reason = obstacle_of(point.kernel, choices->levels);
    if (reason) {
        *KM_APPEND(chart->omissions, chart->omission_count) =
            (struct km_omission){point.kernel, reason};
        return;
    }
    point.levels = levels_of(point.kernel, choices->levels);
    if (point.before &&
        (obstacle_of(point.before, choices->levels) || !levels_of(point.before, point.levels)))
        point.before = NULL;
    *KM_APPEND(chart->points, chart->point_count) = point;
}

/* Names, colours and sizes */

static void size_points(struct km_roofline_chart *chart)
{
    const double marker = chart->sheet->style.marker;
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < chart->point_count; i++) {
        least = fmin(least, chart->points[i].share);
        most = fmax(most, chart->points[i].share);
    }
    chart->sized = !chart->compares && !chart->sheet->style.terminal && most > 1.25 * least;
    for (struct km_point *point = chart->points; point < chart->points + chart->point_count;
         point++) {
        const double scale = chart->sized ? (1.3 + 0.6 * most) * sqrt(point->share / most) : 1;
        point->radius =
            marker * (point->name ? fmax(scale, 0.68) : fmax(chart->sized * scale, 0.45));
    }
}

/* Launches of one function share a colour. */
static unsigned colour_of(const struct km_roofline_chart *chart, size_t index, size_t *hues_used)
{
    for (size_t i = 0; i < index; i++)
        if (km_text_equal(chart->points[i].kernel->label, chart->points[index].kernel->label))
            return chart->points[i].colour;
    return km_hue(&chart->sheet->style, (*hues_used)++);
}

void km_points_name(struct km_roofline_chart *chart)
{
    struct km_sheet *sheet = chart->sheet;
    const size_t wanted = (size_t)(chart->choices->top ? chart->choices->top : sheet->style.names);
    /* "And two more" would take as much room as their names. */
    const size_t named = chart->point_count <= wanted + 2 ? chart->point_count : wanted;
    const struct km_result **kernels = km_alloc(named, sizeof *kernels);
    for (size_t i = 0; i < named; i++)
        kernels[i] = chart->points[i].kernel;
    size_t hues_used = 0;
    for (size_t i = 0; i < chart->point_count; i++) {
        struct km_point *point = &chart->points[i];
        const enum km_precision precision = point->kernel->roofline->precision;
        point->numbered = false;
        point->mark_count = 0;
        point->ceiling.note = NULL;
        point->colour = i < named ? colour_of(chart, i, &hues_used) : KM_FAINT;
        if (i >= named)
            continue;
        point->name = km_chart_name(sheet, NULL, kernels, named, i);
        if (precision != chart->boards[point->board].precision)
            point->name =
                km_sheet_text(sheet, "%s (%s)", point->name, km_precision_title(precision));
        if (point->before && point->before->roofline->precision != precision)
            point->name = km_sheet_text(sheet, "%s (was %s)", point->name,
                                        km_precision_title(point->before->roofline->precision));
        if (point->gone)
            point->name = km_sheet_text(sheet, "%s (gone)", point->name);
    }
    free(kernels);
    size_points(chart);
}

/* Places */

/* Where the user's own counts would put the kernel, at its measured time. */
static bool paper_values(const struct km_point *point, struct km_xy *values)
{
    const struct km_counts *paper = point->kernel->declared;
    if (!paper)
        return false;
    const struct km_roofline *roofline = point->kernel->roofline;
    const int level = first_level(point->levels);
    const double flops = isnan(paper->flops) ? roofline->work.all_flops.value : paper->flops;
    double bytes = isnan(paper->bytes[level]) ? paper->bytes[KM_DRAM] : paper->bytes[level];
    if (isnan(bytes))
        bytes = roofline->work.bytes[level].value;
    *values = (struct km_xy){flops / bytes, flops / roofline->work.seconds};
    return is_drawable(values->x) && is_drawable(values->y);
}

/* Where the kernel was in the earlier run, and is now, at the same level. */
static bool arrow_values(const struct km_point *point, struct km_xy *from, struct km_xy *to)
{
    if (!point->before)
        return false;
    const int level = first_level(levels_of(point->before, point->levels));
    *from = values_of(point->before, level);
    *to = values_of(point->kernel, level);
    return true;
}

static void take_in(struct km_box *extent, struct km_xy values)
{
    *extent = (struct km_box){fmin(extent->left, values.x), fmax(extent->top, values.y),
                              fmax(extent->right, values.x), fmin(extent->bottom, values.y)};
}

void km_points_extent(const struct km_roofline_chart *chart, struct km_box *extent)
{
    for (size_t i = 0; i < chart->point_count; i++) {
        const struct km_point *point = &chart->points[i];
        struct km_xy values;
        struct km_xy now;
        for (int level = 0; level < KM_LEVELS; level++)
            if (point->levels & 1U << level)
                take_in(extent, values_of(point->kernel, level));
        if (paper_values(point, &values))
            take_in(extent, values);
        if (arrow_values(point, &values, &now))
            take_in(extent, values);
    }
}

/* Drawing */

static bool add_mark(struct km_roofline_chart *chart, struct km_mark *mark, struct km_xy values)
{
    const struct km_panel *panel = &chart->sheet->panels[mark->panel];
    mark->at = km_panel_place(panel, values.x, values.y / chart->y_unit);
    if (mark->at.x <= panel->box.left || mark->at.x >= panel->box.right ||
        mark->at.y <= panel->box.top || mark->at.y >= panel->box.bottom)
        return false;
    km_sheet_mark(chart->sheet, *mark);
    return true;
}

static void draw_paper(struct km_roofline_chart *chart, const struct km_point *point,
                       struct km_mark mark)
{
    struct km_line link = {mark.panel, values_of(point->kernel, first_level(point->levels)),
                           .pen = {point->colour, 1.6, KM_DOTTED}};
    if (!paper_values(point, &link.to))
        return;
    mark.shape = KM_TRIANGLE;
    mark.hollow = false;
    mark.radius = fmin(mark.radius, chart->sheet->style.marker);
    chart->has_paper |= add_mark(chart, &mark, link.to);
    km_lines_add(chart, &link);
}

static void draw_arrow(struct km_roofline_chart *chart, const struct km_point *point,
                       struct km_mark mark)
{
    struct km_line arrow = {mark.panel, .pen = {point->colour, 1.6}, .arrow = true};
    if (!arrow_values(point, &arrow.from, &arrow.to))
        return;
    mark.shape = (enum km_shape)first_level(levels_of(point->before, point->levels));
    mark.colour = km_pale(point->colour);
    mark.kernel = point->before;
    mark.hollow = km_point_is_lower_bound(point->before);
    add_mark(chart, &mark, arrow.from);
    if (!km_lines_add(chart, &arrow))
        return;
    /* The head stops short of the marker. A move too small for one shows as two markers. */
    struct km_line *drawn = &chart->sheet->lines[chart->sheet->line_count - 1];
    const struct km_xy run = {arrow.to.x - arrow.from.x, arrow.to.y - arrow.from.y};
    const double length = hypot(run.x, run.y);
    const double clear = km_mark_reach(&chart->sheet->style, &mark) + chart->sheet->style.stroke;
    drawn->arrow = length > 2 * clear + chart->sheet->style.font / 3;
    if (drawn->arrow)
        drawn->to = (struct km_xy){arrow.to.x - run.x * clear / length,
                                   arrow.to.y - run.y * clear / length};
}

static void draw_launch_ceiling(struct km_roofline_chart *chart, struct km_point *point)
{
    const struct km_board *board = &chart->boards[point->board];
    const struct km_roofline *roofline = point->kernel->roofline;
    const struct km_axis *x = &chart->sheet->panels[board->panel].x;
    const double flops = roofline->sm_share * roofline->roofs.flops[roofline->precision];
    const double start = fmax(x->min, flops / km_roofs_highest(board, true, NULL));
    struct km_line line = {board->panel,
                           {start, flops},
                           {x->max, flops},
                           {point->colour, 1.6, KM_DASH_DOT},
                           .note =
                               km_sheet_text(chart->sheet, "%s of SMs",
                                             km_show(roofline->sm_share, KM_UNIT_PERCENT).text)};
    if (roofline->sm_share < 1 && flops > 0 && start < x->max && km_lines_add(chart, &line)) {
        point->ceiling = line;
        chart->has_ceilings = true;
    }
}

static void draw_point(struct km_roofline_chart *chart, struct km_point *point)
{
    const struct km_result *kernel = point->kernel;
    struct km_mark mark = {chart->boards[point->board].panel,
                           .radius = point->radius,
                           .colour = point->gone ? km_pale(point->colour) : point->colour,
                           .hollow = km_point_is_lower_bound(kernel),
                           .minor = !point->name,
                           .note = kernel->label,
                           .kernel = kernel};
    draw_arrow(chart, point, mark);
    draw_paper(chart, point, mark);
    if (point->name && chart->choices->launch_ceilings)
        draw_launch_ceiling(chart, point);
    point->first_mark = chart->sheet->mark_count;
    struct km_xy last = {0};
    for (int level = 0; level < KM_LEVELS; level++) {
        if (!(point->levels & 1U << level))
            continue;
        const struct km_xy values = values_of(kernel, level);
        mark.shape = (enum km_shape)level;
        point->mark_count += add_mark(chart, &mark, values);
        if (last.x > 0 && point->name)
            km_lines_add(
                chart, &(struct km_line){mark.panel, last, values, {km_pale(point->colour), 1.4}});
        last = values;
    }
    if (!point->mark_count)
        *KM_APPEND(chart->omissions, chart->omission_count) =
            (struct km_omission){kernel, "outside the axes"};
}

/* A named marker that a later one would hide becomes a ring around it. */
static void uncover(struct km_sheet *sheet, size_t first)
{
    for (size_t i = sheet->mark_count; i-- > first;) {
        struct km_mark *under = &sheet->marks[i];
        for (const struct km_mark *over = under + 1; over < sheet->marks + sheet->mark_count;
             over++) {
            const double apart = hypot(over->at.x - under->at.x, over->at.y - under->at.y);
            const double needed = over->radius + 3 * sheet->style.stroke - apart;
            if ((over->kernel != under->kernel || over->shape != under->shape) &&
                apart < over->radius / 2)
                under->radius = fmax(under->radius, fmin(needed, 2 * sheet->style.marker));
        }
    }
}

/* The crowd goes underneath, and then small markers over large ones. */
void km_points_draw(struct km_roofline_chart *chart, size_t board)
{
    size_t first = 0;
    for (int named = 0; named <= 1; named++) {
        first = chart->sheet->mark_count;
        for (size_t i = 0; i < chart->point_count; i++)
            if (chart->points[i].board == board && (chart->points[i].name != NULL) == named)
                draw_point(chart, &chart->points[i]);
    }
    uncover(chart->sheet, first);
}

/* Labels */

static bool wants_label(const struct km_point *point, size_t board)
{
    return point->board == board && point->name && point->mark_count;
}

static bool place_names(struct km_roofline_chart *chart, size_t board, struct km_placer *placer)
{
    const struct km_sheet *sheet = chart->sheet;
    const struct km_box *box = &sheet->panels[placer->panel].box;
    for (const struct km_point *point = chart->points; point < chart->points + chart->point_count;
         point++) {
        const struct km_label label = {.text = point->name, .colour = km_deep(point->colour)};
        if (wants_label(point, board) &&
            (km_font_width(&sheet->style, point->name) >
                 (chart->point_count > 2 ? 0.55 : 0.8) * (box->right - box->left) ||
             !km_place_by(placer, label, &sheet->marks[point->first_mark], point->mark_count,
                          KM_NEARBY)))
            return false;
    }
    return true;
}

/* A kernel whose number finds no room joins the crowd. */
static void place_numbers(struct km_roofline_chart *chart, size_t board, struct km_placer *placer)
{
    struct km_sheet *sheet = chart->sheet;
    for (size_t i = 0; i < chart->point_count; i++) {
        struct km_point *point = &chart->points[i];
        if (!wants_label(point, board))
            continue;
        const struct km_label label = {.text = km_sheet_text(sheet, "%zu", i + 1),
                                       .colour = km_deep(point->colour),
                                       .bold = true};
        struct km_mark *marks = &sheet->marks[point->first_mark];
        point->numbered = km_place_by(placer, label, marks, point->mark_count, KM_ANYWHERE);
        if (point->numbered)
            continue;
        point->name = NULL;
        for (size_t j = 0; j < point->mark_count; j++)
            marks[j].colour = KM_FAINT;
    }
}

static void label_launch_ceilings(struct km_roofline_chart *chart, size_t board,
                                  struct km_placer *placer)
{
    for (const struct km_point *point = chart->points; point < chart->points + chart->point_count;
         point++) {
        const struct km_label label = {.text = point->ceiling.note,
                                       .colour = km_deep(point->colour)};
        if (point->board == board && label.text)
            km_place_along(placer, label, &point->ceiling, 1, false);
    }
}

void km_points_label(struct km_roofline_chart *chart, size_t board, struct km_placer *placer)
{
    label_launch_ceilings(chart, board, placer);
    const struct km_placer_state state = km_placer_save(placer);
    if (place_names(chart, board, placer))
        return;
    km_placer_restore(placer, state);
    place_numbers(chart, board, placer);
}
