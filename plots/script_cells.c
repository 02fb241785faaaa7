#include "plots/script_cells.h"

#include <math.h>
#include <string.h>

#include "plots/font.h"
#include "plots/quote.h"
#include "plots/script.h"
#include "support/index.h"

/* The dumb terminal counts rows from the bottom, and sets no text in row 0. */
static void put_cell(FILE *script, const struct km_sheet *sheet, const char *before,
                     struct km_xy at)
{
    const struct km_style *style = &sheet->style;
    fprintf(script, "%s character %.0f, %.0f", before, floor(at.x / style->cell + 1e-6),
            round(sheet->height / style->line) - floor(at.y / style->line));
}

static void put_text(FILE *script, const struct km_sheet *sheet, const char *text, struct km_xy at)
{
    fputs("set label ", script);
    km_quote(script, text, false);
    put_cell(script, sheet, " at", at);
    fputs(" front noenhanced\n", script);
}

static char line_glyph(const struct km_pen *pen, struct km_xy step)
{
    if (pen->dash != KM_SOLID)
        return '.';
    if (fabs(step.x) < 1e-6)
        return '|';
    if (fabs(step.y) < 1e-6)
        return pen->weight > 2 ? '=' : '-';
    return step.x * step.y < 0 ? '/' : '\\';
}

/* gnuplot's own lines look all alike here, so they are set character by character. */
static void put_line(FILE *script, const struct km_sheet *sheet, struct km_xy from, struct km_xy to,
                     const struct km_pen *pen)
{
    const struct km_xy span = {to.x - from.x, to.y - from.y};
    const int steps =
        (int)ceil(fmax(fabs(span.x) / sheet->style.cell, fabs(span.y) / sheet->style.line));
    const char glyph[] = {line_glyph(pen, span), 0};
    for (int i = 0; steps > 0 && i <= steps; i++)
        put_text(script, sheet, glyph,
                 (struct km_xy){from.x + span.x * i / steps, from.y + span.y * i / steps});
}

/* Fills the cells whose middle is inside the tile. */
static void put_tile(FILE *script, const struct km_sheet *sheet, const struct km_tile *tile)
{
    const struct km_style *style = &sheet->style;
    const double first = round(tile->box.left / style->cell);
    char text[512] = "";
    memset(text, tile->glyph,
           (size_t)fmin(round(tile->box.right / style->cell) - first, sizeof text - 1));
    for (long row = lround(tile->box.top / style->line);
         *text && row < lround(tile->box.bottom / style->line); row++)
        put_text(script, sheet, text,
                 (struct km_xy){first * style->cell, ((double)row + 0.5) * style->line});
}

static void put_mark(FILE *script, const struct km_sheet *sheet, const struct km_mark *mark)
{
    static const char *const glyphs[][2] = {
        [KM_CIRCLE] = {"\u25cf", "\u25cb"},  [KM_SQUARE] = {"\u25a0", "\u25a1"},
        [KM_DIAMOND] = {"\u25c6", "\u25c7"}, [KM_TRIANGLE] = {"\u25b2", "\u25b3"},
        [KM_WEDGE] = {"\u25bc", "\u25bd"},   [KM_PENTAGON] = {"\u2605", "\u2606"}};
    put_text(script, sheet, mark->minor ? "\u00b7" : glyphs[mark->marker][mark->hollow], mark->at);
}

static void put_items(FILE *script, const struct km_sheet *sheet)
{
    for (size_t i = 0; i < sheet->tile_count; i++)
        put_tile(script, sheet, &sheet->tiles[i]);
    for (size_t i = 0; i < sheet->line_count; i++)
        if (!sheet->lines[i].minor)
            put_line(script, sheet, sheet->lines[i].from, sheet->lines[i].to, &sheet->lines[i].pen);
    for (size_t i = 0; i < sheet->path_count; i++) {
        const struct km_path *path = &sheet->paths[i];
        for (size_t j = 1; j < path->count && !path->filled; j++)
            put_line(script, sheet, path->points[j - 1], path->points[j], &path->pen);
    }
    /* A crowd has far more markers than there are cells. */
    struct km_index taken = {0};
    for (const struct km_mark *mark = sheet->marks; mark < sheet->marks + sheet->mark_count;
         mark++) {
        const long cell[] = {(long)(mark->at.x / sheet->style.cell),
                             (long)(mark->at.y / sheet->style.line)};
        const size_t count = taken.count;
        if (km_index_add(&taken, cell, sizeof cell) == count || !mark->minor)
            put_mark(script, sheet, mark);
    }
    km_index_free(&taken);
    for (size_t i = 0; i < sheet->label_count; i++) {
        const struct km_lettering *label = &sheet->labels[i];
        const double x =
            label->at.x - km_font_width(&sheet->style, label->text) * (int)label->align / 2;
        put_text(script, sheet, label->text, (struct km_xy){x, label->at.y});
    }
}

void km_script_write_cells(FILE *script, const struct km_sheet *sheet)
{
    const struct km_style *style = &sheet->style;
    fputs("set multiplot\nunset key\nset samples 2\nset border 3\n", script);
    for (size_t i = 0; i < sheet->panel_count; i++) {
        const struct km_panel *panel = &sheet->panels[i];
        fprintf(script, "set margins %.0f, %.0f, %.0f, %.0f\n",
                floor(panel->box.left / style->cell),
                floor((style->width - panel->box.right) / style->cell),
                floor((sheet->height - panel->box.bottom) / style->line) + 1,
                floor(panel->box.top / style->line));
        km_script_axis(script, &panel->x, 'x', true);
        km_script_axis(script, &panel->y, 'y', true);
        fputs(panel->x.step > 0 ? "set xtics nomirror scale 0.1, 0\n" : "", script);
        fputs(panel->y.step > 0 ? "set ytics nomirror scale 0.1, 0\n" : "", script);
        fputs("plot NaN\n", script);
    }
    fputs("unset border\nunset tics\nset margins 0, 0, 0, 0\n", script);
    put_items(script, sheet);
    fputs("plot NaN\nunset multiplot\n", script);
}
