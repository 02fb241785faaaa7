#include "plots/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plots/font.h"
#include "support/text.h"

void km_sheet_init(struct km_sheet *sheet, const struct km_style *style, const char *title)
{
    *sheet = (struct km_sheet){.style = *style, .caption = ""};
    const double margin = km_sheet_margin(sheet);
    sheet->height = sheet->indent = margin;
    if (!title)
        return;
    const struct km_lettering label = {KM_PAGE, km_sheet_text(sheet, "%s", title),
                                       .align = KM_CENTRE, KM_INK, .bold = true};
    const struct km_box room = {margin, margin, style->width - margin};
    sheet->height = km_sheet_paragraph(sheet, label, room) + style->gap;
}

void km_sheet_free(struct km_sheet *sheet)
{
    free(sheet->panels);
    free(sheet->lines);
    free(sheet->paths);
    free(sheet->tiles);
    free(sheet->marks);
    free(sheet->labels);
    km_arena_free(&sheet->arena);
    *sheet = (struct km_sheet){0};
}

void km_sheet_rewind(struct km_sheet *sheet, const struct km_sheet *earlier)
{
    sheet->height = earlier->height;
    sheet->panel_count = earlier->panel_count;
    sheet->line_count = earlier->line_count;
    sheet->path_count = earlier->path_count;
    sheet->tile_count = earlier->tile_count;
    sheet->mark_count = earlier->mark_count;
    sheet->label_count = earlier->label_count;
}

/* A figure in a paper is trimmed close, since the page has margins of its own. */
double km_sheet_margin(const struct km_sheet *sheet)
{
    return sheet->style.paper ? sheet->style.gap / 2 : 2 * sheet->style.gap;
}

struct km_xy km_sheet_size(const struct km_sheet *sheet)
{
    return (struct km_xy){sheet->style.width, ceil(sheet->height + km_sheet_margin(sheet))};
}

const char *km_sheet_text(struct km_sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = km_text_vformat(&sheet->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *km_sheet_join(struct km_sheet *sheet, const char *text, const char *between,
                          const char *more)
{
    return km_sheet_text(sheet, "%s%s%s", text, *text && *more ? between : "", more);
}

void km_sheet_line(struct km_sheet *sheet, struct km_line line)
{
    *KM_APPEND(sheet->lines, sheet->line_count) = line;
}

void km_sheet_path(struct km_sheet *sheet, struct km_path path)
{
    path.points = km_arena_copy(&sheet->arena, path.points, path.count, sizeof *path.points);
    *KM_APPEND(sheet->paths, sheet->path_count) = path;
}

void km_sheet_tile(struct km_sheet *sheet, struct km_tile tile)
{
    *KM_APPEND(sheet->tiles, sheet->tile_count) = tile;
}

void km_sheet_mark(struct km_sheet *sheet, struct km_mark mark)
{
    *KM_APPEND(sheet->marks, sheet->mark_count) = mark;
}

void km_sheet_label(struct km_sheet *sheet, struct km_lettering label)
{
    *KM_APPEND(sheet->labels, sheet->label_count) = label;
}

bool km_sheet_segment(struct km_sheet *sheet, struct km_line *line)
{
    const struct km_panel *panel = &sheet->panels[line->panel];
    const struct km_xy from = km_panel_place(panel, line->from.x, line->from.y);
    const struct km_xy to = km_panel_place(panel, line->to.x, line->to.y);
    double shares[2];
    if (!isfinite(from.x + from.y + to.x + to.y) || !km_clip(from, to, panel->box, shares))
        return false;
    line->from = km_between(from, to, shares[0]);
    line->to = km_between(from, to, shares[1]);
    km_sheet_line(sheet, *line);
    return true;
}

double km_sheet_paragraph(struct km_sheet *sheet, struct km_lettering label, struct km_box room)
{
    const struct km_style *style = &sheet->style;
    const double width = (room.right - room.left) / (label.bold ? KM_BOLD_WIDTH : 1);
    const double x = room.left + (room.right - room.left) * (int)label.align / 2;
    for (const char *rest = label.text; *rest;) {
        const size_t bytes = km_font_break(style, rest, width);
        label.text = km_sheet_text(sheet, "%.*s", (int)bytes, rest);
        label.at = (struct km_xy){x, room.top + style->line / 2};
        km_sheet_label(sheet, label);
        rest += bytes + strspn(rest + bytes, " ");
        room.top += style->line;
    }
    return room.top;
}

struct km_xy km_panel_place(const struct km_panel *panel, double x, double y)
{
    const struct km_box *box = &panel->box;
    return (struct km_xy){box->left + km_axis_share(&panel->x, x) * (box->right - box->left),
                          box->bottom - km_axis_share(&panel->y, y) * (box->bottom - box->top)};
}

bool km_panel_holds(const struct km_panel *panel, struct km_xy at)
{
    const struct km_box *box = &panel->box;
    return at.x > box->left && at.x < box->right && at.y > box->top && at.y < box->bottom;
}

double km_mark_reach(const struct km_style *style, const struct km_mark *mark)
{
    static const double reaches[KM_MARKERS] = {1, 1.05, 1.3, 1.55, 1.55, 1.15};
    return style->terminal ? style->cell / 2 : mark->radius * reaches[mark->marker] + style->stroke;
}
