#include "plots/layout.h"

#include <math.h>

#include "plots/font.h"
#include "support/text.h"

/* A terminal puts things in the middle of cells. */
static double snap(double position, double cell)
{
    return cell > 0 ? (floor(position / cell) + 0.5) * cell : position;
}

static double page_right(const struct km_sheet *sheet)
{
    return sheet->style.width - km_sheet_margin(sheet);
}

/* Panels */

/* The name, with the details to its right or else below it. Returns their bottom. */
static double add_heading(struct km_sheet *sheet, const struct km_frame *frame, struct km_box room)
{
    const struct km_style *style = &sheet->style;
    const struct km_lettering name = {KM_PAGE, frame->name ? frame->name : "", .colour = KM_INK,
                                      .bold = true};
    struct km_lettering details = {KM_PAGE, frame->details ? frame->details : "",
                                   .colour = KM_MUTED};
    const double both = KM_BOLD_WIDTH * km_font_width(style, name.text) + style->font +
                        km_font_width(style, details.text);
    const double bottom = km_sheet_paragraph(sheet, name, room);
    if (both <= room.right - room.left)
        details.align = KM_RIGHT;
    else
        room.top = bottom;
    return fmax(bottom, km_sheet_paragraph(sheet, details, room));
}

void km_layout_heading(struct km_sheet *sheet, const char *name, const char *details)
{
    const struct km_box room = {km_sheet_margin(sheet), sheet->height, page_right(sheet)};
    sheet->height = add_heading(sheet, &(struct km_frame){name, details}, room);
}

static void add_y_title(struct km_sheet *sheet, const struct km_panel *panel)
{
    const struct km_style *style = &sheet->style;
    struct km_lettering title = {KM_PAGE, panel->y.title, .colour = KM_INK};
    if (style->terminal) {
        title.at = (struct km_xy){0, panel->box.top - style->line};
    } else {
        title.at = (struct km_xy){km_sheet_margin(sheet) + style->line / 2,
                                  (panel->box.top + panel->box.bottom) / 2};
        title.align = KM_CENTRE;
        title.degrees = 90;
    }
    km_sheet_label(sheet, title);
}

/* The left and right edges of each panel of a row. */
static struct km_box column_box(const struct km_sheet *sheet, const struct km_panel_row *row,
                                size_t index)
{
    const struct km_style *style = &sheet->style;
    const struct km_axis *y = &row->frames[0].y;
    const double title = y->title && !style->terminal ? style->line + style->gap / 2 : 0;
    const double numbers = y->step > 0 ? km_axis_label_width(y, style) + 0.7 * style->font : 0;
    const double left = km_sheet_margin(sheet) + title + numbers + row->left;
    double overhang = 0;
    for (size_t i = 0; i < row->count; i++)
        overhang = fmax(overhang, km_axis_label_width(&row->frames[i].x, style) / 2);
    const double right = page_right(sheet) - fmax(overhang + style->cell, row->right);
    const double between = 2 * overhang + 0.5 * style->font;
    const double pitch = (right - left + between) / (double)row->columns;
    const double edge = left + (double)index * pitch;
    return (struct km_box){.left = snap(edge, style->cell),
                           .right = snap(edge + pitch - between, style->cell)};
}

static double add_headings(struct km_sheet *sheet, const struct km_panel_row *row)
{
    double bottom = sheet->height;
    for (size_t i = 0; i < row->count; i++) {
        struct km_box room = column_box(sheet, row, i);
        room.top = sheet->height;
        if (row->left > 0 || sheet->style.terminal)
            room = (struct km_box){km_sheet_margin(sheet), room.top, page_right(sheet)};
        bottom = fmax(bottom, add_heading(sheet, &row->frames[i], room));
    }
    return bottom;
}

int km_layout_row(struct km_sheet *sheet, const struct km_panel_row *row)
{
    const struct km_style *style = &sheet->style;
    const int first = (int)sheet->panel_count;
    const double headings = add_headings(sheet, row);
    double top = headings + (headings > sheet->height ? style->gap : style->line / 2);
    double height = row->height;
    if (style->terminal) {
        top = headings + style->line * (row->frames[0].y.title ? 1.5 : 0.5);
        height = style->line * round(height / style->line);
    }
    for (size_t i = 0; i < row->count; i++) {
        struct km_panel panel = {column_box(sheet, row, i), row->frames[i].x, row->frames[0].y};
        panel.box.top = top;
        panel.box.bottom = top + height;
        panel.y.unlabelled = i > 0;
        *KM_APPEND(sheet->panels, sheet->panel_count) = panel;
        if (i == 0 && panel.y.title)
            add_y_title(sheet, &panel);
        struct km_box room = panel.box;
        room.top = panel.box.bottom + 1.5 * style->line + style->gap / 3;
        const struct km_lettering title = {KM_PAGE, panel.x.title, .align = KM_CENTRE, KM_INK};
        sheet->height = fmax(sheet->height, km_sheet_paragraph(sheet, title, room) + style->gap);
    }
    if (style->columns > 1 && row->left == 0)
        sheet->indent = sheet->panels[first].box.left;
    return first;
}

double km_layout_panel_width(const struct km_sheet *sheet, size_t columns)
{
    return (sheet->style.width - 4 * sheet->style.font) / (double)columns - 2 * sheet->style.font;
}

/* Legends */

void km_legend_add(struct km_legend *legend, struct km_swatch swatch)
{
    for (struct km_swatch *old = legend->swatches; old < legend->swatches + legend->count; old++) {
        if (!km_text_equal(old->text, swatch.text))
            continue;
        old->hollow |= swatch.hollow;
        if (old->kind == KM_SWATCH_MARK && swatch.kind == KM_SWATCH_LINE)
            *old = (struct km_swatch){old->text, KM_SWATCH_LINE, swatch.pen, old->marker,
                                      .marked = true};
        return;
    }
    if (legend->count < KM_COUNT(legend->swatches))
        legend->swatches[legend->count++] = swatch;
}

static double swatch_width(const struct km_style *style, const struct km_swatch *swatch)
{
    static const double ems[] = {
        [KM_SWATCH_MARK] = 1, [KM_SWATCH_LINE] = 2.5, [KM_SWATCH_TILE] = 1.5};
    return ems[swatch->kind] * style->font;
}

static void add_swatch(struct km_sheet *sheet, const struct km_swatch *swatch, struct km_xy at)
{
    const struct km_style *style = &sheet->style;
    const double em = style->font;
    const double end = at.x + swatch_width(style, swatch) - em / 2;
    if (swatch->kind == KM_SWATCH_MARK || swatch->marked)
        km_sheet_mark(sheet, (struct km_mark){KM_PAGE,
                                              {at.x + (swatch->marked ? 1 : 0.35) * em, at.y},
                                              swatch->marker,
                                              (swatch->minor ? 0.18 : 0.29) * em,
                                              swatch->pen.colour,
                                              swatch->hollow,
                                              swatch->minor});
    if (swatch->kind == KM_SWATCH_LINE)
        km_sheet_line(sheet, (struct km_line){KM_PAGE, at, {end - style->cell, at.y}, swatch->pen});
    else if (swatch->kind == KM_SWATCH_TILE)
        km_sheet_tile(sheet, (struct km_tile){KM_PAGE,
                                              {at.x, at.y - 0.35 * em, end, at.y + 0.35 * em},
                                              swatch->pen.colour,
                                              swatch->glyph});
}

void km_layout_legend(struct km_sheet *sheet, const struct km_legend *legend)
{
    const struct km_style *style = &sheet->style;
    struct km_xy at = {sheet->indent, sheet->height + style->line / 2};
    for (size_t i = 0; i < legend->count; i++) {
        const struct km_swatch *swatch = &legend->swatches[i];
        const double lead = swatch_width(style, swatch);
        const char *text = km_font_shorten(style, swatch->text,
                                           page_right(sheet) - sheet->indent - lead, &sheet->arena);
        const double width = lead + km_font_width(style, text);
        if (i > 0 && at.x + width > page_right(sheet))
            at = (struct km_xy){sheet->indent, at.y + style->line};
        add_swatch(sheet, swatch, at);
        km_sheet_label(sheet,
                       (struct km_lettering){KM_PAGE, text, {at.x + lead, at.y}, .colour = KM_INK});
        at.x += width + style->font;
    }
    if (legend->count)
        sheet->height = at.y + style->line / 2 + style->gap;
}

/* Keys and notes */

struct key_widths {
    double number, name, value;
};

static struct key_widths measure_key(const struct km_style *style,
                                     const struct km_key_entry *entries, size_t count)
{
    struct key_widths widths = {0};
    for (size_t i = 0; i < count; i++) {
        widths.number = fmax(widths.number, km_font_width(style, entries[i].number));
        widths.name = fmax(widths.name, km_font_width(style, entries[i].name));
        widths.value = fmax(widths.value, km_font_width(style, entries[i].value));
    }
    return widths;
}

static void add_key_entry(struct km_sheet *sheet, const struct km_key_entry *entry,
                          const struct key_widths *widths, struct km_xy at)
{
    const struct km_style *style = &sheet->style;
    const char *name = km_font_shorten(style, entry->name, widths->name, &sheet->arena);
    at.x += widths->number;
    km_sheet_label(sheet, (struct km_lettering){KM_PAGE, entry->number, at, KM_RIGHT, entry->colour,
                                                .bold = true});
    at.x += style->font / 2;
    km_sheet_label(sheet, (struct km_lettering){KM_PAGE, name, at, KM_LEFT, KM_INK});
    at.x += widths->name + style->font + widths->value;
    km_sheet_label(sheet, (struct km_lettering){KM_PAGE, entry->value, at, KM_RIGHT, KM_MUTED});
}

void km_layout_key(struct km_sheet *sheet, const struct km_key_entry *entries, size_t count)
{
    if (!count)
        return;
    const struct km_style *style = &sheet->style;
    struct key_widths widths = measure_key(style, entries, count);
    const double between = 1.5 * style->font;
    const double fixed = widths.number + widths.value + 1.5 * style->font + between;
    const double room = page_right(sheet) - sheet->indent + between;
    const double wanted = fixed + fmin(widths.name, 18 * style->font);
    const size_t columns = (size_t)fmax(1, floor(room / wanted));
    const size_t rows = (count + columns - 1) / columns;
    const size_t used = (count + rows - 1) / rows;
    const double pitch = room / (double)used;
    widths.name = fmin(widths.name, pitch - fixed);
    for (size_t i = 0; i < count; i++) {
        const size_t column = i / rows;
        const struct km_xy at = {sheet->indent + (double)column * pitch,
                                 sheet->height + ((double)(i % rows) + 0.5) * style->line};
        add_key_entry(sheet, &entries[i], &widths, at);
    }
    sheet->height += (double)rows * style->line + style->gap;
}

void km_layout_note(struct km_sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct km_lettering note = {KM_PAGE, km_text_vformat(&sheet->arena, format, arguments),
                                      .colour = KM_MUTED};
    va_end(arguments);
    const struct km_box room = {sheet->indent, sheet->height, page_right(sheet)};
    if (sheet->style.paper)
        sheet->caption = km_sheet_join(sheet, sheet->caption, " ", note.text);
    else
        sheet->height = km_sheet_paragraph(sheet, note, room);
}

void km_name_list_add(struct km_sheet *sheet, struct km_name_list *list, const char *name)
{
    const struct km_style *style = &sheet->style;
    if (list->count++ < (size_t)style->names / 2)
        list->text = km_sheet_join(sheet, list->text ? list->text : "", "; ",
                                   km_font_shorten(style, name, 20 * style->font, &sheet->arena));
}

void km_layout_omitted(struct km_sheet *sheet, const char *reason, const struct km_name_list *list)
{
    const size_t most = (size_t)sheet->style.names / 2;
    if (list->count > most)
        km_layout_note(sheet, "Not drawn (%s): %s; and %zu more.", reason, list->text,
                       list->count - most);
    else if (list->count)
        km_layout_note(sheet, "Not drawn (%s): %s.", reason, list->text);
}
