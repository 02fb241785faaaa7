#include "plots/place.h"

#include <math.h>
#include <stdlib.h>

#include "plots/font.h"

enum kind { TEXT, MARK, LINE, LEADER, KINDS };

/* A rectangle at any angle. */
struct km_obstacle {
    enum kind kind;
    struct km_xy centre;
    struct km_xy half;   /* of its length and its height */
    struct km_xy along;  /* a unit vector */
    struct km_xy extent; /* half the size of the upright box around it */
};

static struct km_obstacle obstacle(enum kind kind, struct km_xy centre, struct km_xy half,
                                   struct km_xy along)
{
    const struct km_xy extent = {fabs(along.x) * half.x + fabs(along.y) * half.y,
                                 fabs(along.y) * half.x + fabs(along.x) * half.y};
    return (struct km_obstacle){kind, centre, half, along, extent};
}

static struct km_obstacle segment(enum kind kind, struct km_xy from, struct km_xy to, double width)
{
    const double angle = atan2(to.y - from.y, to.x - from.x);
    return obstacle(kind, (struct km_xy){(from.x + to.x) / 2, (from.y + to.y) / 2},
                    (struct km_xy){hypot(to.x - from.x, to.y - from.y) / 2, width / 2},
                    (struct km_xy){cos(angle), sin(angle)});
}

/* In a terminal, moves something of that width into whole cells. */
static struct km_xy snapped(const struct km_style *style, struct km_xy centre, double width)
{
    if (!style->terminal)
        return centre;
    return (struct km_xy){round((centre.x - width / 2) / style->cell) * style->cell + width / 2,
                          (floor(centre.y / style->line) + 0.5) * style->line};
}

/* Half the size of a label, with the air that it needs. */
static struct km_xy half_size(const struct km_style *style, const struct km_lettering *label)
{
    const double width = km_font_width(style, label->text);
    if (style->terminal)
        return (struct km_xy){width / 2 + 0.4 * style->cell, 0.49 * style->line};
    const bool digits = label->text[0] >= '0' && label->text[0] <= '9';
    return (struct km_xy){width / 2 * (label->bold && !digits ? KM_BOLD_WIDTH : 1) +
                              0.15 * style->font,
                          0.61 * style->font};
}

static struct km_obstacle text_box(const struct km_style *style, const struct km_lettering *label,
                                   struct km_xy half)
{
    const double angle = label->degrees * M_PI / 180;
    return obstacle(TEXT, snapped(style, label->at, 2 * half.x - 0.8 * style->cell), half,
                    (struct km_xy){cos(angle), -sin(angle)});
}

static double shadow(const struct km_obstacle *box, struct km_xy axis)
{
    return box->half.x * fabs(box->along.x * axis.x + box->along.y * axis.y) +
           box->half.y * fabs(box->along.x * axis.y - box->along.y * axis.x);
}

/* Two rectangles are apart if their shadows are, on the direction of one of their sides. */
static bool overlap(const struct km_obstacle *a, const struct km_obstacle *b)
{
    const struct km_xy apart = {b->centre.x - a->centre.x, b->centre.y - a->centre.y};
    if (fabs(apart.x) >= a->extent.x + b->extent.x || fabs(apart.y) >= a->extent.y + b->extent.y)
        return false;
    const struct km_xy axes[] = {
        a->along, {-a->along.y, a->along.x}, b->along, {-b->along.y, b->along.x}};
    for (size_t i = 0; i < KM_COUNT(axes); i++)
        if (fabs(apart.x * axes[i].x + apart.y * axes[i].y) >=
            shadow(a, axes[i]) + shadow(b, axes[i]))
            return false;
    return true;
}

/* The sum of the prices of all that the box touches, as soon as that reaches `limit`. */
static double toll(const struct km_placer *placer, const struct km_obstacle *box,
                   const double prices[KINDS], double limit)
{
    double sum = 0;
    for (size_t i = placer->count; i-- > 0 && sum < limit;)
        if (prices[placer->obstacles[i].kind] > 0 && overlap(box, &placer->obstacles[i]))
            sum += prices[placer->obstacles[i].kind];
    return sum;
}

static bool is_inside(const struct km_placer *placer, const struct km_obstacle *box)
{
    const struct km_box *frame = &placer->sheet->panels[placer->panel].box;
    const double air = 2 * placer->sheet->style.stroke;
    return box->centre.x - box->extent.x >= frame->left + air &&
           box->centre.x + box->extent.x <= frame->right - air &&
           box->centre.y - box->extent.y >= frame->top + air &&
           box->centre.y + box->extent.y <= frame->bottom - air;
}

static void block(struct km_placer *placer, struct km_obstacle box)
{
    *KM_APPEND(placer->obstacles, placer->count) = box;
}

void km_placer_init(struct km_placer *placer, struct km_sheet *sheet, int panel)
{
    const struct km_style *style = &sheet->style;
    *placer = (struct km_placer){sheet, panel};
    for (size_t i = 0; i < sheet->line_count; i++) {
        const struct km_line *line = &sheet->lines[i];
        if (line->panel == panel && !line->minor)
            block(placer, segment(LINE, line->from, line->to, line->pen.weight * style->stroke));
    }
    for (size_t i = 0; i < sheet->path_count; i++) {
        const struct km_path *path = &sheet->paths[i];
        for (size_t j = 1; j < path->count && path->panel == panel && !path->filled; j++)
            block(placer, segment(LINE, path->points[j - 1], path->points[j], style->stroke));
    }
    for (size_t i = 0; i < sheet->mark_count; i++) {
        const struct km_mark *mark = &sheet->marks[i];
        const double reach = km_mark_reach(style, mark);
        if (mark->panel == panel)
            block(placer, obstacle(MARK, snapped(style, mark->at, style->cell),
                                   (struct km_xy){reach, reach}, (struct km_xy){1, 0}));
    }
}

void km_placer_free(struct km_placer *placer)
{
    free(placer->obstacles);
    *placer = (struct km_placer){0};
}

struct km_placer_state km_placer_save(const struct km_placer *placer)
{
    return (struct km_placer_state){placer->count, placer->sheet->label_count,
                                    placer->sheet->line_count};
}

void km_placer_restore(struct km_placer *placer, struct km_placer_state state)
{
    placer->count = state.obstacles;
    placer->sheet->label_count = state.labels;
    placer->sheet->line_count = state.lines;
}

/* Slanted text looks nearer than it is to what is upright, so it keeps further away. */
static struct km_obstacle with_air(const struct km_placer *placer, struct km_obstacle box)
{
    const double air = box.along.y != 0 ? 0.35 * placer->sheet->style.font : 0;
    return obstacle(box.kind, box.centre, (struct km_xy){box.half.x + air, box.half.y + air},
                    box.along);
}

static bool is_free(const struct km_placer *placer, const struct km_obstacle *box)
{
    static const double all_but_lines[KINDS] = {[TEXT] = 1, [MARK] = 1, [LEADER] = 1};
    const struct km_obstacle roomy = with_air(placer, *box);
    return is_inside(placer, box) && toll(placer, &roomy, all_but_lines, 1) == 0;
}

static bool crosses_line(const struct km_placer *placer, const struct km_obstacle *box)
{
    static const double lines[KINDS] = {[LINE] = 1};
    return toll(placer, box, lines, 1) > 0;
}

static void put(struct km_placer *placer, struct km_lettering label, const struct km_obstacle *box)
{
    label.panel = placer->panel;
    label.at = box->centre;
    label.align = KM_CENTRE;
    km_sheet_label(placer->sheet, label);
    block(placer, with_air(placer, *box));
}

bool km_place_at(struct km_placer *placer, struct km_lettering label)
{

    const struct km_style *style = &placer->sheet->style;
    const struct km_obstacle box = text_box(style, &label, half_size(style, &label));
    if (!is_free(placer, &box) || crosses_line(placer, &box))
        return false;
    put(placer, label, &box);
    return true;
}

/* Along lines */

enum { STOPS = 32 };

/* In order of preference. Higher ones clear the markers on the line. A label in the line takes the
 * place of a piece of it. */
enum side { ABOVE, HIGHER, HIGHEST, BELOW, IN_LINE, SIDES };

/* The shares of the way at which a line enters and leaves the box. */
static bool crosses(const struct km_line *line, const struct km_obstacle *box, double shares[2])
{
    const struct km_xy ends[] = {line->from, line->to};
    struct km_xy local[2];
    for (int i = 0; i < 2; i++) {
        const struct km_xy apart = {ends[i].x - box->centre.x, ends[i].y - box->centre.y};
        local[i] = (struct km_xy){apart.x * box->along.x + apart.y * box->along.y,
                                  apart.y * box->along.x - apart.x * box->along.y};
    }
    return km_clip(local[0], local[1],
                   (struct km_box){-box->half.x, -box->half.y, box->half.x, box->half.y}, shares);
}

static void cut(struct km_sheet *sheet, size_t index, const double shares[2])
{
    struct km_line rest = sheet->lines[index];
    sheet->lines[index].to = km_between(rest.from, rest.to, shares[0]);
    rest.from = km_between(rest.from, rest.to, shares[1]);
    if (shares[1] < 1)
        km_sheet_line(sheet, rest);
}

/* The label may also break lighter lines, but none that it could be taken to belong to. */
static bool place_in_line(struct km_placer *placer, struct km_lettering label,
                          struct km_obstacle box, double weight)
{
    struct km_sheet *sheet = placer->sheet;
    if (!is_free(placer, &box))
        return false;
    struct km_obstacle gap = box;
    gap.half = (struct km_xy){box.half.x + 0.1 * sheet->style.font, 0.85 * box.half.y};
    double shares[2];
    int rivals = 0;
    for (const struct km_line *line = sheet->lines; line < sheet->lines + sheet->line_count; line++)
        rivals += line->panel == placer->panel && line->pen.weight >= weight &&
                  crosses(line, &gap, shares);
    if (rivals != 1)
        return false;
    put(placer, label, &box);
    for (size_t i = 0, count = sheet->line_count; i < count; i++)
        if (sheet->lines[i].panel == placer->panel && crosses(&sheet->lines[i], &gap, shares))
            cut(sheet, i, shares);
    return true;
}

/* `on` is the point of the line that the label is to be by. */
static bool place_on_side(struct km_placer *placer, struct km_lettering label, struct km_xy on,
                          struct km_xy lift, enum side side, double weight)
{
    static const double ups[SIDES] = {1, 1.42, 2.2, -1, 0};
    const struct km_style *style = &placer->sheet->style;
    const struct km_xy half = half_size(style, &label);
    /* A label just above another line would be read as that line's. */
    const double under = side == BELOW ? -1.8 : 1;
    label.at = (struct km_xy){on.x + under * lift.x, on.y + under * lift.y};
    const struct km_obstacle beneath = text_box(style, &label, half);
    if (side != IN_LINE && crosses_line(placer, &beneath))
        return false;
    label.at = (struct km_xy){on.x + ups[side] * lift.x, on.y + ups[side] * lift.y};
    return side == IN_LINE ? place_in_line(placer, label, text_box(style, &label, half), weight)
                           : km_place_at(placer, label);
}

bool km_place_along(struct km_placer *placer, struct km_lettering label, const struct km_line *line,
                    double share, bool only_above)
{
    const struct km_style *style = &placer->sheet->style;
    const struct km_obstacle rail = segment(LINE, line->from, line->to, 0);
    const struct km_xy along = rail.along;
    /* gnuplot turns text by whole degrees, and in a terminal not at all. */
    label.degrees = style->terminal ? 0 : round(-atan2(along.y, along.x) * 180 / M_PI);
    const struct km_obstacle box = text_box(style, &label, half_size(style, &label));
    const double height = shadow(&box, (struct km_xy){-along.y, along.x}) +
                          (line->pen.weight / 2 + 0.3) * style->stroke + style->cell / 2;
    const struct km_xy lift = {height * along.y, -height * along.x};
    const double play = rail.half.x - shadow(&box, along) - style->font / 4;
    /* It may overhang a short line, to the left and above it. */
    if (play <= -0.8 * box.half.x)
        return false;
    const enum side sides = play > 0 && !only_above ? SIDES : BELOW;
    for (enum side side = 0; side < sides; side++) {
        for (int i = 0; i <= 2 * STOPS; i++) {
            const int stop = i % 2 ? (i + 1) / 2 : -i / 2;
            const double tried = share + (double)stop / STOPS;
            const double shift = play < 0 ? play : (2 * tried - 1) * play;
            const struct km_xy on = {rail.centre.x + shift * along.x,
                                     rail.centre.y + shift * along.y};
            if (tried >= 0 && tried <= 1 &&
                place_on_side(placer, label, on, lift, side, line->pen.weight))
                return true;
        }
    }
    return false;
}

/* By markers */

struct candidate {
    struct km_obstacle box;
    bool led;
    struct km_xy from, to; /* of the leader */
    double cost;           /* in ems of distance */
};

struct search {
    const struct km_placer *placer;
    struct km_lettering label;
    struct km_xy half;
    enum km_reach reach;
    struct candidate best;
};

static double distance_to(const struct km_obstacle *box, struct km_xy point)
{
    return hypot(fmax(fabs(point.x - box->centre.x) - box->half.x, 0),
                 fmax(fabs(point.y - box->centre.y) - box->half.y, 0));
}

/* With no leader, a label must be clearly nearer to its own marker than to any other. */
static bool is_ambiguous(const struct km_placer *placer, const struct km_obstacle *box,
                         const struct km_mark *mark)
{
    const struct km_style *style = &placer->sheet->style;
    const double own = distance_to(box, mark->at) - km_mark_reach(style, mark);
    for (size_t i = 0; i < placer->count && !style->terminal; i++) {
        const struct km_obstacle *other = &placer->obstacles[i];
        const bool same = hypot(other->centre.x - mark->at.x, other->centre.y - mark->at.y) < 0.5;
        if (other->kind == MARK && !same &&
            distance_to(box, other->centre) - other->half.x < own + 0.45 * style->font)
            return true;
    }
    return false;
}

/* The label whose edge is `distance` from the marker's in that direction. */
static struct candidate candidate_at(struct search *search, const struct km_mark *mark,
                                     double angle, double distance)
{
    const struct km_style *style = &search->placer->sheet->style;
    const struct km_xy way = {cos(angle), -sin(angle)};
    const double reach = km_mark_reach(style, mark);
    const double clear = fmax(reach + distance, 0.1 + reach / fmax(fabs(way.x), fabs(way.y)));
    const struct km_xy end = {mark->at.x + clear * way.x, mark->at.y + clear * way.y};
    const struct km_xy side = {fmax(-1, fmin(1, 2 * way.x)), fmax(-1, fmin(1, 2 * way.y))};
    search->label.at =
        (struct km_xy){end.x + side.x * search->half.x, end.y + side.y * search->half.y};
    const double rim = reach - style->stroke;
    return (struct candidate){text_box(style, &search->label, search->half),
                              distance > 0,
                              {mark->at.x + rim * way.x, mark->at.y + rim * way.y},
                              end};
}

static void consider(struct search *search, const struct km_mark *mark, struct candidate candidate)
{
    static const double leader_prices[KINDS] = {
        [TEXT] = INFINITY, [MARK] = 1.6, [LINE] = 0.5, [LEADER] = 4};
    const double prices[KINDS] = {INFINITY, INFINITY, search->reach == KM_ANYWHERE ? 12 : INFINITY,
                                  INFINITY};
    const struct km_placer *placer = search->placer;
    const double limit = search->best.cost;
    if (candidate.cost >= limit || !is_inside(placer, &candidate.box))
        return;
    candidate.cost += toll(placer, &candidate.box, prices, limit - candidate.cost);
    if (candidate.cost >= limit)
        return;
    if (candidate.led) {
        const struct km_obstacle leader = segment(LEADER, candidate.from, candidate.to, 0.5);
        candidate.cost += toll(placer, &leader, leader_prices, limit - candidate.cost);
    } else if (is_ambiguous(placer, &candidate.box, mark)) {
        return;
    }
    if (candidate.cost < limit)
        search->best = candidate;
}

static void search_around(struct search *search, const struct km_mark *mark, double cost)
{
    enum { DIRECTIONS = 24 };
    static const double ems[] = {0, 0.7, 1.2, 1.8, 2.5, 3.3, 4.2, 5.2, 6.5, 8, 10, 12.5};
    static const size_t rings[] = {[KM_BESIDE] = 1, [KM_NEARBY] = 7, [KM_ANYWHERE] = KM_COUNT(ems)};
    const double em = search->placer->sheet->style.font;
    for (size_t ring = 0; ring < rings[search->reach]; ring++) {
        for (int i = 0; i < DIRECTIONS; i++) {
            const double angle = 2 * M_PI * i / DIRECTIONS;
            struct candidate candidate = candidate_at(search, mark, angle, ems[ring] * em);
            /* A name reads best to the right, then straight to any other side. A corner has
             * its free room to the left. */
            const double best = search->reach == KM_BESIDE ? M_PI : 0;
            candidate.cost = cost + ems[ring] + 0.1 * (1 - cos(angle - best)) + 0.02 * sin(angle) +
                             (i % (DIRECTIONS / 4) && !ring && best == 0 ? 0.3 : 0);
            consider(search, mark, candidate);
        }
    }
}

bool km_place_by(struct km_placer *placer, struct km_lettering label, const struct km_mark *marks,
                 size_t count, enum km_reach reach)
{
    struct km_sheet *sheet = placer->sheet;
    struct search search = {placer, label, half_size(&sheet->style, &label), reach,
                            .best.cost = INFINITY};
    for (size_t i = 0; i < count; i++)
        search_around(&search, &marks[i], i ? 1.5 : 0);
    const struct candidate *best = &search.best;
    if (isinf(best->cost))
        return false;
    put(placer, label, &best->box);
    if (best->led) {
        km_sheet_line(sheet,
                      (struct km_line){
                          placer->panel, best->from, best->to, {label.colour, 1}, .front = true});
        block(placer, segment(LEADER, best->from, best->to, sheet->style.stroke));
    }
    return true;
}
