/* The roofs as lines, with their labels, ridge points and shading. */
#include <string.h>

#include "plots/font.h"
#include "plots/roofline/roofline.h"
#include "support/text.h"
#include "support/units.h"

static struct km_xy place(const struct km_roofline_chart *chart, int panel, struct km_xy values)
{
    return km_panel_place(&chart->sheet->panels[panel], values.x, values.y / chart->y_unit);
}

bool km_lines_add(const struct km_roofline_chart *chart, struct km_line *line)
{
    const struct km_box *box = &chart->sheet->panels[line->panel].box;
    const struct km_xy from = place(chart, line->panel, line->from);
    const struct km_xy to = place(chart, line->panel, line->to);
    double shares[2];
    if (!km_clip(from, to, *box, shares))
        return false;
    line->from = km_between(from, to, shares[0]);
    line->to = km_between(from, to, shares[1]);
    km_sheet_line(chart->sheet, *line);
    return true;
}

/* The datasheet's roofs are dashed wherever there are others. */
static bool is_solid(const struct km_board *board, const struct km_roof *roof)
{
    for (size_t i = 0; i < board->roof_count && roof->source == KM_ROOF_DATASHEET; i++)
        if (board->roofs[i].main && board->roofs[i].source != KM_ROOF_DATASHEET)
            return false;
    return roof->main;
}

/* If the highest slope has no second opinion, it goes on, up to the compute roofs that have one. */
static void extend_slope(struct km_roofline_chart *chart, const struct km_board *board,
                         const struct km_roof *slope)
{
    struct km_line line = {board->panel, .to.y = km_roofs_highest(board, false, NULL)};
    line.from = (struct km_xy){line.to.y / slope->value, line.to.y};
    for (const struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count;
         roof++) {
        if (roof->memory && !roof->main && roof->of == slope->of && roof->source != KM_ROOF_NAMED)
            return;
        if (!roof->memory && roof->value > line.to.y) {
            line.to = (struct km_xy){roof->value / slope->value, roof->value};
            line.pen = km_roof_pen(roof->source, false);
        }
    }
    if (line.to.x > 0)
        km_lines_add(chart, &line);
}

static void draw_roof(struct km_roofline_chart *chart, const struct km_board *board,
                      struct km_roof *roof)
{
    const struct km_axis *x = &chart->sheet->panels[board->panel].x;
    const double corner = km_roof_corner(board, roof);
    const double start = roof->memory ? x->min : fmax(corner, x->min);
    const double end = roof->memory ? fmin(corner, x->max) : x->max;
    roof->line = (struct km_line){board->panel,
                                  {start, roof->value * (roof->memory ? start : 1)},
                                  {end, roof->value * (roof->memory ? end : 1)},
                                  km_roof_pen(roof->source, is_solid(board, roof)),
                                  .note = km_roof_label(chart, roof)};
    roof->labelled = false;
    roof->visible = start < end && km_lines_add(chart, &roof->line);
    if (roof->memory && roof->main && roof->value == km_roofs_highest(board, true, NULL))
        extend_slope(chart, board, roof);
}

/* Ridge points are those of the furthest level, where the roofline is usually read. */
static double ridge_bandwidth(const struct km_board *board)
{
    const struct km_roof *best = NULL;
    for (const struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count; roof++)
        if (roof->memory && roof->main &&
            (!best || (roof->of == best->of && roof->value > best->value)))
            best = roof;
    return best ? best->value : NAN;
}

static bool ridge_mark(const struct km_roofline_chart *chart, const struct km_board *board,
                       const struct km_roof *roof, struct km_mark *mark)
{
    const struct km_box *box = &chart->sheet->panels[board->panel].box;
    const struct km_xy ridge = {roof->value / ridge_bandwidth(board), roof->value};
    *mark = (struct km_mark){board->panel,
                             place(chart, board->panel, ridge),
                             KM_CIRCLE,
                             3.2 * chart->sheet->style.stroke,
                             KM_INK,
                             .minor = true,
                             .note = "ridge point"};
    return roof->main && !roof->memory && mark->at.x > box->left && mark->at.x < box->right &&
           mark->at.y > box->top && mark->at.y < box->bottom;
}

/* The ridge that parts the two regions: that of the leading precision, else the highest. */
static struct km_xy leading_ridge(const struct km_board *board)
{
    double flops = NAN;
    for (const struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count; roof++)
        if (!roof->memory && roof->main && roof->of == (int)board->precision)
            flops = fmax(flops, roof->value);
    if (isnan(flops))
        flops = km_roofs_highest(board, false, NULL);
    return (struct km_xy){flops / ridge_bandwidth(board), flops};
}

/* Fills what is under the leading roofs between two intensities. */
static void shade(struct km_roofline_chart *chart, const struct km_board *board, double from,
                  double to, unsigned colour)
{
    const struct km_panel *panel = &chart->sheet->panels[board->panel];
    const struct km_xy ridge = leading_ridge(board);
    const double bandwidth = ridge.y / ridge.x;
    const double low = panel->y.min * chart->y_unit;
    const double high = fmin(ridge.y, panel->y.max * chart->y_unit);
    from = fmax(from, fmax(panel->x.min, low / bandwidth));
    to = fmin(to, panel->x.max);
    if (!(from < to && low < high))
        return;
    const double bend = fmin(fmax(high / bandwidth, from), to);
    struct km_xy corners[] = {{from, low},
                              {from, fmin(from * bandwidth, high)},
                              {bend, fmin(bend * bandwidth, high)},
                              {to, fmin(to * bandwidth, high)},
                              {to, low}};
    for (size_t i = 0; i < KM_COUNT(corners); i++)
        corners[i] = place(chart, board->panel, corners[i]);
    km_sheet_path(chart->sheet,
                  (struct km_path){board->panel, corners, KM_COUNT(corners), {colour}, true});
}

void km_lines_draw(struct km_roofline_chart *chart, struct km_board *board)
{
    const struct km_style *style = &chart->sheet->style;
    const struct km_xy ridge = leading_ridge(board);
    if (chart->choices->shade && ridge.x > 0) {
        shade(chart, board, 0, ridge.x, km_blend(km_hue(style, KM_SKY), KM_PAPER, 0.86));
        shade(chart, board, ridge.x, INFINITY,
              km_blend(km_hue(style, KM_ORANGE), KM_PAPER, style->grey ? 0.95 : 0.88));
    }
    for (int main = 0; main <= 1; main++)
        for (size_t i = 0; i < board->roof_count; i++)
            if (board->roofs[i].main == main)
                draw_roof(chart, board, &board->roofs[i]);
    for (size_t i = 0; i < board->roof_count && !style->terminal; i++) {
        struct km_mark mark;
        if (ridge_mark(chart, board, &board->roofs[i], &mark))
            km_sheet_mark(chart->sheet, mark);
    }
}

/* Labels */

static unsigned text_colour(const struct km_roof *roof)
{
    return roof->line.pen.dash == KM_SOLID ? KM_INK : KM_MUTED;
}

/* Level with a flat roof and before its start, where the chart is empty. */
static bool label_start(struct km_placer *placer, const struct km_roof *roof)
{
    const struct km_style *style = &placer->sheet->style;
    const double half = km_font_width(style, roof->line.note) / 2;
    for (int step = 2; step < 10; step++) {
        const struct km_xy at = {roof->line.from.x - half - step * style->font / 4,
                                 roof->line.from.y};
        if (km_place_at(placer, (struct km_label){
                                    .text = roof->line.note, at, .colour = text_colour(roof)}))
            return true;
    }
    return false;
}

static bool label_line(struct km_placer *placer, const struct km_roof *roof,
                       const struct km_line *line, const char *text, bool only_above)
{
    const struct km_label label = {.text = text, .colour = text_colour(roof)};
    return km_place_along(placer, label, line, roof->memory ? 0.4 : 1, only_above);
}

/* The datasheet's or the earlier form of a main roof, if there is no room for text between them. */
static struct km_roof *close_twin(const struct km_roofline_chart *chart,
                                  const struct km_board *board, const struct km_roof *roof)
{
    for (struct km_roof *twin = board->roofs; twin < board->roofs + board->roof_count; twin++) {
        const double apart = place(chart, board->panel, (struct km_xy){1, roof->value}).y -
                             place(chart, board->panel, (struct km_xy){1, twin->value}).y;
        if (!twin->main && twin->visible && twin->source != KM_ROOF_NAMED &&
            twin->memory == roof->memory && twin->of == roof->of &&
            fabs(apart) < (roof->memory ? 2 : 1.45) * chart->sheet->style.font)
            return twin;
    }
    return NULL;
}

/* One label for both, above the higher: "FP32 11.7 TFLOP/s (datasheet 19.5)". */
static bool label_pair(struct km_roofline_chart *chart, struct km_placer *placer,
                       const struct km_roof *roof, struct km_roof *twin)
{
    const char *unit = strrchr(roof->line.note, ' ');
    struct km_shown value =
        km_show(twin->value, roof->memory ? KM_UNIT_BANDWIDTH : KM_UNIT_FLOP_RATE);
    if (km_text_ends(value.text, unit))
        value.text[strlen(value.text) - strlen(unit)] = '\0';
    const char *text =
        km_sheet_text(chart->sheet, "%s (%s %s)", roof->line.note,
                      twin->source == KM_ROOF_EARLIER ? "before" : "datasheet", value.text);
    twin->labelled =
        label_line(placer, roof, twin->value > roof->value ? &twin->line : &roof->line, text, true);
    return twin->labelled;
}

static bool label_roof(struct km_roofline_chart *chart, const struct km_board *board,
                       struct km_placer *placer, const struct km_roof *roof)
{
    struct km_roof *twin = roof->main ? close_twin(chart, board, roof) : NULL;
    if (twin && label_pair(chart, placer, roof, twin))
        return true;
    return label_line(placer, roof, &roof->line, roof->line.note, true) ||
           (!roof->memory && roof->main && label_start(placer, roof)) ||
           label_line(placer, roof, &roof->line, roof->line.note, false);
}

/* The notes give its value. */
static void name_roof(const struct km_roofline_chart *chart, const struct km_board *board,
                      struct km_placer *placer, const struct km_roof *roof)
{
    const struct km_roof *twin = close_twin(chart, board, roof);
    if (!twin || twin->value < roof->value ||
        !label_line(placer, roof, &twin->line, roof->name, true))
        label_line(placer, roof, &roof->line, roof->name, false);
}

/* Then a value beside `twin` would be read as that of the main roof. */
static bool is_by_unlabelled_roof(const struct km_roofline_chart *chart,
                                  const struct km_board *board, const struct km_roof *twin)
{
    for (const struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count; roof++)
        if (roof->main && roof->visible && !roof->labelled &&
            close_twin(chart, board, roof) == twin)
            return true;
    return false;
}

void km_lines_label(struct km_roofline_chart *chart, struct km_board *board,
                    struct km_placer *placer, bool main)
{
    for (struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count; roof++) {
        if (roof->main != main || roof->labelled || !roof->visible ||
            is_by_unlabelled_roof(chart, board, roof))
            continue;
        roof->labelled = label_roof(chart, board, placer, roof);
        const bool cramped = main && !roof->labelled;
        if (cramped)
            name_roof(chart, board, placer, roof);
        chart->cramped_slope |= cramped && roof->memory;
        chart->cramped_flat |= cramped && !roof->memory;
    }
}

static void label_region(struct km_placer *placer, const char *text, double left, double right)
{
    const struct km_box *box = &placer->sheet->panels[placer->panel].box;
    left = fmax(left, box->left);
    right = fmin(right, box->right);
    const double y = box->bottom - placer->sheet->style.gap;
    const struct km_line floor = {.from = {left, y}, .to = {right, y}};
    if (right - left > km_font_width(&placer->sheet->style, text) + placer->sheet->style.font)
        km_place_along(placer, (struct km_label){.text = text, .colour = KM_MUTED}, &floor, 0.5,
                       true);
}

void km_lines_label_ridges(struct km_roofline_chart *chart, const struct km_board *board,
                           struct km_placer *placer)
{
    const struct km_xy ridge = leading_ridge(board);
    if (chart->choices->shade && ridge.x > 0) {
        const double low = chart->sheet->panels[board->panel].y.min * chart->y_unit;
        const double foot =
            place(chart, board->panel, (struct km_xy){low * ridge.x / ridge.y, low}).x;
        const double x = place(chart, board->panel, ridge).x;
        label_region(placer, "memory bound", foot, x);
        label_region(placer, "compute bound", x, INFINITY);
    }
    for (size_t i = 0; i < board->roof_count && !chart->sheet->style.terminal; i++) {
        struct km_mark mark;
        if (!ridge_mark(chart, board, &board->roofs[i], &mark))
            continue;
        const double intensity = board->roofs[i].value / ridge_bandwidth(board);
        const char *text =
            km_sheet_text(chart->sheet, "%s", km_show(intensity, KM_UNIT_INTENSITY).text);
        km_place_by(placer, (struct km_label){.text = text, .colour = KM_MUTED}, &mark, 1,
                    KM_BESIDE);
    }
}
