#include "plots/roofline/roofs.h"

#include <math.h>
#include <string.h>

#include "model/unknown.h"
#include "plots/font.h"
#include "support/text.h"
#include "support/units.h"

double km_roofs_highest(const struct km_roof_panel *panel, bool slope, const struct km_roof *like)
{
    double highest = NAN;
    for (const struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count; roof++)
        if (roof->slope == slope && (!like || like->family == roof->family) &&
            (roof->main || (like && !like->main && km_text_equal(like->origin, roof->origin))))
            highest = fmax(highest, roof->value);
    return highest;
}

double km_roof_corner(const struct km_roof_panel *panel, const struct km_roof *roof)
{
    const double other = km_roofs_highest(panel, !roof->slope, roof);
    return roof->slope ? other / roof->value : roof->value / other;
}

const char *km_roof_text(struct km_sheet *sheet, const struct km_roof *roof)
{
    return km_sheet_text(sheet, "%s %s", roof->name, roof->amount);
}

/* The highest leading roof of that kind, or else the first main slope or the highest flat roof. */
static double leading(const struct km_roof_panel *panel, bool slope, int family)
{
    double highest = NAN;
    double other = NAN;
    for (const struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count; roof++)
        if (roof->slope == slope && roof->main && roof->family == family) {
            highest = roof->leading ? fmax(highest, roof->value) : highest;
            other = slope && km_known(other) ? other : fmax(other, roof->value);
        }
    return km_either(highest, other);
}

/* Lines */

/* If the highest slope has no second opinion, it goes on, up to the flat roofs that have one. */
static void extend_slope(struct km_sheet *sheet, const struct km_roof_panel *panel,
                         const struct km_roof *slope)
{
    struct km_line line = {panel->index, .to.y = km_roofs_highest(panel, false, slope)};
    line.from = (struct km_xy){line.to.y / slope->value, line.to.y};
    for (const struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count;
         roof++) {
        if (!roof->main && km_text_equal(roof->name, slope->name))
            return;
        if (!roof->slope && !roof->main && roof->value > line.to.y) {
            line.to = (struct km_xy){roof->value / slope->value, roof->value};
            line.pen = roof->pen;
        }
    }
    if (line.to.x > 0)
        km_sheet_segment(sheet, &line);
}

static void draw_roof(struct km_sheet *sheet, const struct km_roof_panel *panel,
                      struct km_roof *roof)
{
    const struct km_axis *x = &sheet->panels[panel->index].x;
    const double corner = km_roof_corner(panel, roof);
    const double start = roof->slope ? x->min : fmax(corner, x->min);
    const double end = roof->slope ? fmin(corner, x->max) : x->max;
    roof->line = (struct km_line){panel->index,
                                  {start, roof->value * (roof->slope ? start : 1)},
                                  {end, roof->value * (roof->slope ? end : 1)},
                                  roof->pen,
                                  .note = km_roof_text(sheet, roof)};
    roof->labelled = false;
    roof->visible = start < end && km_sheet_segment(sheet, &roof->line);
    if (roof->slope && roof->main && roof->value == km_roofs_highest(panel, true, roof))
        extend_slope(sheet, panel, roof);
}

static struct km_xy bounded(struct km_xy values)
{
    return (struct km_xy){fmin(fmax(values.x, 1e-30), 1e30), fmin(fmax(values.y, 1e-30), 1e30)};
}

static bool ridge_mark(const struct km_sheet *sheet, const struct km_roof_panel *panel,
                       const struct km_roof *roof, struct km_mark *mark)
{
    const struct km_panel *frame = &sheet->panels[panel->index];
    const double x = roof->value / leading(panel, true, roof->family);
    *mark = (struct km_mark){panel->index,
                             km_panel_place(frame, x, roof->value),
                             KM_CIRCLE,
                             3.2 * sheet->style.stroke,
                             KM_INK,
                             .minor = true,
                             .note = "ridge point"};
    return roof->main && !roof->slope && !sheet->style.terminal && km_panel_holds(frame, mark->at);
}

/* Fills what is under the leading roofs between two values of x. */
static void shade(struct km_sheet *sheet, const struct km_roof_panel *panel, double from, double to,
                  unsigned colour)
{
    const struct km_panel *frame = &sheet->panels[panel->index];
    const double slope = leading(panel, true, 0);
    const double low = frame->y.min * frame->y.unit;
    const double high = fmin(leading(panel, false, 0), frame->y.max * frame->y.unit);
    from = fmax(from, fmax(frame->x.min, low / slope));
    to = fmin(to, frame->x.max);
    if (!(from < to && low < high))
        return;
    const double bend = fmin(fmax(high / slope, from), to);
    const struct km_xy corners[] = {
        km_panel_place(frame, from, low), km_panel_place(frame, from, fmin(from * slope, high)),
        km_panel_place(frame, bend, fmin(bend * slope, high)),
        km_panel_place(frame, to, fmin(to * slope, high)), km_panel_place(frame, to, low)};
    km_sheet_path(sheet,
                  (struct km_path){panel->index, corners, KM_COUNT(corners), {colour}, true});
}

void km_roofs_draw(struct km_sheet *sheet, struct km_roof_panel *panel, bool shaded)
{
    const struct km_style *style = &sheet->style;
    const double ridge = leading(panel, false, 0) / leading(panel, true, 0);
    if (shaded && ridge > 0) {
        shade(sheet, panel, 0, ridge, km_blend(km_hue(style, KM_SKY), KM_PAPER, 0.86));
        shade(sheet, panel, ridge, INFINITY,
              km_blend(km_hue(style, KM_ORANGE), KM_PAPER, style->grey ? 0.95 : 0.88));
    }
    for (struct km_guide *guide = panel->guides; guide < panel->guides + panel->guide_count;
         guide++) {
        guide->line = (struct km_line){panel->index, bounded(guide->from), bounded(guide->to),
                                       guide->pen, .note = guide->text};
        if (!km_sheet_segment(sheet, &guide->line))
            guide->line.note = NULL;
    }
    for (int main = 0; main <= 1; main++)
        for (size_t i = 0; i < panel->roof_count; i++)
            if (panel->roofs[i].main == main)
                draw_roof(sheet, panel, &panel->roofs[i]);
    struct km_mark mark;
    for (size_t i = 0; i < panel->roof_count; i++)
        if (ridge_mark(sheet, panel, &panel->roofs[i], &mark))
            km_sheet_mark(sheet, mark);
}

/* Labels */

static struct km_lettering lettering_for(const struct km_pen *pen, const char *text)
{
    return (struct km_lettering){.text = text,
                                 .colour = pen->colour == KM_INK ? KM_INK : km_deep(pen->colour)};
}

/* Level with a flat roof and before its start, where the chart is empty. */
static bool label_start(struct km_placer *placer, const struct km_roof *roof)
{
    const struct km_style *style = &placer->sheet->style;
    struct km_lettering label = lettering_for(&roof->pen, roof->line.note);
    const double half = km_font_width(style, label.text) / 2;
    for (int step = 2; step < 10; step++) {
        label.at =
            (struct km_xy){roof->line.from.x - half - step * style->font / 4, roof->line.from.y};
        if (km_place_at(placer, label))
            return true;
    }
    return false;
}

static bool label_line(struct km_placer *placer, const struct km_roof *roof,
                       const struct km_line *line, const char *text, bool only_above)
{
    return km_place_along(placer, lettering_for(&roof->pen, text), line, roof->slope ? 0.4 : 1,
                          only_above);
}

/* A second opinion on a main roof, if there is no room for text between them. */
static struct km_roof *close_twin(const struct km_sheet *sheet, const struct km_roof_panel *panel,
                                  const struct km_roof *roof)
{
    const struct km_panel *frame = &sheet->panels[panel->index];
    for (struct km_roof *twin = panel->roofs; twin < panel->roofs + panel->roof_count; twin++) {
        const double apart =
            km_panel_place(frame, 1, roof->value).y - km_panel_place(frame, 1, twin->value).y;
        if (!twin->main && twin->visible && km_text_equal(twin->name, roof->name) &&
            fabs(apart) < (roof->slope ? 2 : 1.45) * sheet->style.font)
            return twin;
    }
    return NULL;
}

/* One label for both, above the higher: "FP32 11.7 TFLOP/s (datasheet 19.5)". */
static bool label_pair(struct km_placer *placer, const struct km_roof *roof, struct km_roof *twin)
{
    const char *unit = strrchr(roof->amount, ' ');
    const size_t shared = unit && km_text_ends(twin->amount, unit) ? strlen(unit) : 0;
    const char *text = km_sheet_text(placer->sheet, "%s (%s %.*s)", roof->line.note, twin->origin,
                                     (int)(strlen(twin->amount) - shared), twin->amount);
    twin->labelled =
        label_line(placer, roof, twin->value > roof->value ? &twin->line : &roof->line, text, true);
    return twin->labelled;
}

static void label_main_roof(struct km_placer *placer, const struct km_roof_panel *panel,
                            struct km_roof *roof)
{
    struct km_roof *twin = close_twin(placer->sheet, panel, roof);
    roof->labelled = (twin && label_pair(placer, roof, twin)) ||
                     label_line(placer, roof, &roof->line, roof->line.note, true) ||
                     (!roof->slope && label_start(placer, roof)) ||
                     label_line(placer, roof, &roof->line, roof->line.note, false);
    /* Its name alone may fit, and a note then gives its value. */
    if (!roof->labelled && (!twin || twin->value < roof->value ||
                            !label_line(placer, roof, &twin->line, roof->name, true)))
        label_line(placer, roof, &roof->line, roof->name, false);
}

/* Then a value beside `twin` would be read as that of the main roof. */
static bool is_by_unlabelled_roof(const struct km_sheet *sheet, const struct km_roof_panel *panel,
                                  const struct km_roof *twin)
{
    for (const struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count; roof++)
        if (roof->main && roof->visible && !roof->labelled &&
            close_twin(sheet, panel, roof) == twin)
            return true;
    return false;
}

void km_roofs_label(struct km_placer *placer, struct km_roof_panel *panel)
{
    for (size_t i = 0; i < panel->roof_count; i++)
        if (panel->roofs[i].main && panel->roofs[i].visible)
            label_main_roof(placer, panel, &panel->roofs[i]);
    for (struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count; roof++)
        if (!roof->main && roof->visible && !roof->labelled &&
            !is_by_unlabelled_roof(placer->sheet, panel, roof))
            roof->labelled = label_line(placer, roof, &roof->line, roof->line.note, false);
    for (const struct km_guide *guide = panel->guides; guide < panel->guides + panel->guide_count;
         guide++)
        if (guide->line.note)
            km_place_along(placer, lettering_for(&guide->pen, guide->text), &guide->line,
                           guide->text_at, false);
}

static void label_region(struct km_placer *placer, const char *text, double left, double right)
{
    const struct km_style *style = &placer->sheet->style;
    const struct km_box *box = &placer->sheet->panels[placer->panel].box;
    const double y = box->bottom - style->gap;
    const struct km_line floor = {.from = {fmax(left, box->left), y},
                                  .to = {fmin(right, box->right), y}};
    if (floor.to.x - floor.from.x > km_font_width(style, text) + style->font)
        km_place_along(placer, (struct km_lettering){.text = text, .colour = KM_MUTED}, &floor, 0.5,
                       true);
}

void km_roofs_label_ridges(struct km_placer *placer, const struct km_roof_panel *panel,
                           const char *const regions[2])
{
    const struct km_panel *frame = &placer->sheet->panels[panel->index];
    const double slope = leading(panel, true, 0);
    const double ridge = km_panel_place(frame, leading(panel, false, 0) / slope, 1).x;
    if (*regions && km_known(ridge)) {
        label_region(placer, regions[0],
                     km_panel_place(frame, frame->y.min * frame->y.unit / slope, 1).x, ridge);
        label_region(placer, regions[1], ridge, INFINITY);
    }
    struct km_mark mark;
    for (const struct km_roof *roof = panel->roofs; roof < panel->roofs + panel->roof_count;
         roof++) {
        if (!roof->ridge_unit || !ridge_mark(placer->sheet, panel, roof, &mark))
            continue;
        const double x = roof->value / leading(panel, true, roof->family);
        const char *text = km_sheet_text(placer->sheet, "%s %s", km_show(x, KM_UNIT_NUMBER).text,
                                         roof->ridge_unit);
        km_place_by(placer, (struct km_lettering){.text = text, .colour = KM_MUTED}, &mark, 1,
                    KM_BESIDE);
    }
}
