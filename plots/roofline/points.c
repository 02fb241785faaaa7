#include "plots/roofline/points.h"

#include <math.h>
#include <stdint.h>

#include "plots/font.h"

/* Of a marker that stands for no size. */
static const double CROWD_SIZE = 0.45;

void km_points_prepare(const struct km_style *style, struct km_roof_plot *plot)
{
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < plot->point_count; i++) {
        least = fmin(least, plot->points[i].share);
        most = fmax(most, plot->points[i].share);
    }
    if (style->terminal || most <= 1.25 * least)
        plot->size_means = NULL;
    for (size_t i = 0; i < plot->point_count; i++) {
        struct km_point *point = &plot->points[i];
        point->named = i < plot->named;
        point->numbered = false;
        const double scale =
            plot->size_means ? (1.3 + 0.6 * most) * sqrt(point->share / most) : point->named;
        point->radius = style->marker * fmax(scale, point->named ? 0.68 : CROWD_SIZE);
    }
}

/* Markers */

static void draw_link(struct km_sheet *sheet, const struct km_point *point,
                      const struct km_spot *spot, const struct km_mark *mark)
{
    if (!spot->link || (!point->named && spot->link != KM_ARROW))
        return;
    const unsigned colour = point->named ? point->colour : KM_FAINT;
    const struct km_pen pens[] = {[KM_THIN_LINK] = {km_pale(colour), 1.4},
                                  [KM_DOTTED_LINK] = {colour, 1.6, KM_DOTTED},
                                  [KM_ARROW] = {colour, 1.6}};
    struct km_line line = {mark->panel, spot->values, point->spots[spot->to].values,
                           pens[spot->link], .minor = !point->named};
    if (!km_sheet_segment(sheet, &line) || spot->link != KM_ARROW)
        return;
    /* The head stops short of the marker. A move too small for one shows as two markers. */
    struct km_line *drawn = &sheet->lines[sheet->line_count - 1];
    struct km_mark target = *mark;
    target.marker = point->spots[spot->to].marker;
    const double length = hypot(line.to.x - line.from.x, line.to.y - line.from.y);
    const double clear = km_mark_reach(&sheet->style, &target) + sheet->style.stroke;
    drawn->arrow = length > 2 * clear + sheet->style.font / 3;
    if (drawn->arrow)
        drawn->to = km_between(line.from, line.to, 1 - clear / length);
}

static void draw_spot(struct km_sheet *sheet, int panel, const struct km_point *point,
                      struct km_spot *spot)
{
    const struct km_panel *frame = &sheet->panels[panel];
    const unsigned colour = point->named ? point->colour : KM_FAINT;
    const struct km_mark mark = {panel,
                                 km_panel_place(frame, spot->values.x, spot->values.y),
                                 spot->marker,
                                 spot->aside ? fmin(point->radius, sheet->style.marker)
                                             : point->radius,
                                 spot->pale ? km_pale(colour) : colour,
                                 spot->hollow,
                                 !point->named,
                                 spot->note,
                                 spot->subject};
    draw_link(sheet, point, spot, &mark);
    spot->mark = km_panel_holds(frame, mark.at) ? sheet->mark_count : SIZE_MAX;
    if (spot->mark != SIZE_MAX)
        km_sheet_mark(sheet, mark);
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
            if (apart < over->radius / 2)
                under->radius = fmax(under->radius, fmin(needed, 2 * sheet->style.marker));
        }
    }
}

static void draw_range(struct km_sheet *sheet, struct km_roof_plot *plot, size_t panel,
                       size_t first, size_t end)
{
    for (struct km_point *point = plot->points + first; point < plot->points + end; point++)
        for (size_t i = point->spot_count; i-- > 0;)
            if (point->spots[i].panel == panel)
                draw_spot(sheet, plot->panels[panel].index, point, &point->spots[i]);
}

/* The crowd goes underneath, and then small markers over large ones. */
void km_points_draw(struct km_sheet *sheet, struct km_roof_plot *plot, size_t panel)
{
    if (!plot->point_count)
        return;
    draw_range(sheet, plot, panel, plot->named, plot->point_count);
    const size_t first = sheet->mark_count;
    const size_t first_link = sheet->line_count;
    draw_range(sheet, plot, panel, 0, plot->named);
    for (size_t i = first_link; i < sheet->line_count; i++)
        sheet->lines[i].front = plot->point_count > 3 * plot->named; /* or a crowd would hide it */
    uncover(sheet, first);
}

/* Labels */

/* Puts the label by one of the point's markers in the panel. */
static bool place(struct km_placer *placer, const struct km_point *point, size_t panel,
                  struct km_lettering label, enum km_reach reach)
{
    struct km_mark marks[4];
    size_t count = 0;
    for (int aside = 0; aside <= 1 && !count; aside++)
        for (const struct km_spot *spot = point->spots; spot < point->spots + point->spot_count;
             spot++)
            if (spot->panel == panel && spot->mark != SIZE_MAX && spot->aside == aside &&
                count < KM_COUNT(marks))
                marks[count++] = placer->sheet->marks[spot->mark];
    label.colour = km_deep(point->colour);
    return km_place_by(placer, label, marks, count, reach);
}

static bool is_on(const struct km_point *point, size_t panel)
{
    for (size_t i = 0; i < point->spot_count; i++)
        if (point->spots[i].panel == panel && point->spots[i].mark != SIZE_MAX)
            return true;
    return false;
}

static bool place_names(struct km_placer *placer, const struct km_roof_plot *plot, size_t panel)
{
    const struct km_box *box = &placer->sheet->panels[placer->panel].box;
    const double widest = (plot->point_count > 2 ? 0.55 : 0.8) * (box->right - box->left);
    for (size_t i = 0; i < plot->named; i++) {
        const struct km_point *point = &plot->points[i];
        if (point->named && *point->name && is_on(point, panel) &&
            (km_font_width(&placer->sheet->style, point->name) > widest ||
             !place(placer, point, panel, (struct km_lettering){.text = point->name}, KM_NEARBY)))
            return false;
    }
    return true;
}

/* A point whose number finds no room joins the crowd. */
static void place_number(struct km_placer *placer, struct km_point *point, size_t number,
                         size_t panel)
{
    const struct km_lettering label = {.text = km_sheet_text(placer->sheet, "%zu", number),
                                       .bold = true};
    point->numbered |= place(placer, point, panel, label, KM_ANYWHERE);
    point->named = point->numbered;
    for (const struct km_spot *spot = point->spots; spot < point->spots + point->spot_count; spot++)
        if (!point->named && spot->panel == panel && spot->mark != SIZE_MAX) {
            struct km_mark *mark = &placer->sheet->marks[spot->mark];
            mark->colour = KM_FAINT;
            mark->radius = CROWD_SIZE * placer->sheet->style.marker;
            mark->minor = true;
        }
}

static void place_tags(struct km_placer *placer, const struct km_point *point, size_t panel)
{
    for (const struct km_spot *spot = point->spots; spot < point->spots + point->spot_count; spot++)
        if (spot->tag && spot->panel == panel && spot->mark != SIZE_MAX)
            km_place_by(placer, (struct km_lettering){.text = spot->tag, .colour = KM_MUTED},
                        &placer->sheet->marks[spot->mark], 1, KM_NEARBY);
}

void km_points_label(struct km_placer *placer, struct km_roof_plot *plot, size_t panel)
{
    const struct km_placer_state state = km_placer_save(placer);
    if (!place_names(placer, plot, panel)) {
        km_placer_restore(placer, state);
        for (size_t i = 0; i < plot->named; i++)
            if (plot->points[i].named && is_on(&plot->points[i], panel))
                place_number(placer, &plot->points[i], i + 1, panel);
    }
    for (size_t i = 0; i < plot->named; i++)
        place_tags(placer, &plot->points[i], panel);
}
