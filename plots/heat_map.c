#include "plots/heat_map.h"

#include <math.h>
#include <string.h>

#include "plots/font.h"
#include "plots/layout.h"

/* Darker all the way, so that it reads the same in greyscale. */
static unsigned shade(const struct km_style *style, double share)
{
    static const unsigned stops[][2] = {{0xf6e7a8, 0xe0e0e0},
                                        {0xa9d8b5, 0xbababa},
                                        {0x4fb0c6, 0x909090},
                                        {0x1b75b3, 0x5e5e5e},
                                        {0x14356b, 0x282828}};
    const size_t stop = (size_t)fmin(4 * share, 3);
    return km_blend(stops[stop][style->grey], stops[stop + 1][style->grey],
                    4 * share - (double)stop);
}

/* One for each quarter, up to and with its end, and one for the whole. */
static char glyph(double share)
{
    static const char glyphs[] = ".:+#@";
    return glyphs[share >= 1 ? 4 : (int)ceil(4 * share - 1e-9) - 1];
}

/* The value at which a cell begins. */
static double edge(const struct km_cells *cells, int cell)
{
    return cells->first + (cell - 0.5) * cells->step;
}

static struct km_axis axis_of(const struct km_cells *cells, double most_ticks)
{
    struct km_axis axis = km_binary_axis(edge(cells, 0), edge(cells, cells->count), cells->unit,
                                         most_ticks, cells->title);
    /* Ticks in the middle of cells read best. */
    if (cells->first % cells->step == 0)
        axis.step =
            cells->step / cells->unit * exp2(fmax(0, ceil(log2(cells->count / most_ticks))));
    return axis;
}

/* Equal neighbours with no numbers are one tile, which keeps the file small. */
static void draw_rows(struct km_sheet *sheet, const struct km_heat_map *map, int row, int end_row,
                      bool numbered)
{
    const int index = (int)sheet->panel_count - 1;
    const double *shares = map->shares + (size_t)row * (size_t)map->x.count;
    for (int column = 0, end; column < map->x.count; column = end) {
        const double share = shares[column];
        for (end = column + 1; end < map->x.count && !numbered && shares[end] == share;)
            end++;
        if (share == 0)
            continue;
        const struct km_panel *panel = &sheet->panels[index];
        const struct km_xy low = km_panel_place(panel, edge(&map->x, column), edge(&map->y, row));
        const struct km_xy high = km_panel_place(panel, edge(&map->x, end), edge(&map->y, end_row));
        km_sheet_tile(sheet, (struct km_tile){index,
                                              {low.x, high.y, high.x, low.y},
                                              shade(&sheet->style, share),
                                              glyph(share)});
        if (numbered)
            km_sheet_label(sheet, (struct km_lettering){
                                      index, km_sheet_text(sheet, "%.0f", round(100 * share)),
                                      km_between(low, high, 0.5), KM_CENTRE,
                                      share > 0.6 ? KM_PAPER : KM_INK});
    }
}

static void add_colour_bar(struct km_sheet *sheet, const char *title)
{
    enum { SHADES = 50 };
    const struct km_box above = sheet->panels[sheet->panel_count - 1].box;
    const struct km_frame frame = {.x = {0, 100, .step = 25, .title = title}, .y = {0, 1}};
    const double margin = km_sheet_margin(sheet);
    const double inset = (above.right - above.left) * (sheet->style.columns > 1 ? 0.3 : 0.12);
    const int index = km_layout_row(
        sheet,
        &(struct km_panel_row){&frame, 1, 1, 0.8 * sheet->style.font, above.left + inset - margin,
                               sheet->style.width - margin - above.right + inset});
    const struct km_box box = sheet->panels[index].box;
    const double width = (box.right - box.left) / SHADES;
    for (int i = 0; i < SHADES; i++)
        km_sheet_tile(sheet, (struct km_tile){index,
                                              {box.left + i * width, box.top,
                                               box.left + (i + 1) * width, box.bottom},
                                              shade(&sheet->style, (i + 0.5) / SHADES)});
}

static void add_glyph_legend(struct km_sheet *sheet, const char *title)
{
    static const char *const bands[] = {"to 25", "to 50", "to 75", "under 100", "100"};
    struct km_legend legend = {0};
    km_legend_add(&legend, (struct km_swatch){title});
    for (int i = 0; i <= 4; i++)
        km_legend_add(&legend,
                      (struct km_swatch){bands[i], KM_SWATCH_TILE, .glyph = glyph((i + 0.5) / 4)});
    km_layout_legend(sheet, &legend);
}

void km_heat_map_draw(struct km_sheet *sheet, const struct km_heat_map *map)
{
    const struct km_style *style = &sheet->style;
    const struct km_xy size = {km_layout_panel_width(sheet, 1), 1.1 * style->plot_height};
    const struct km_frame frame = {map->name, map->details,
                                   axis_of(&map->x, size.x / (3 * style->font)),
                                   axis_of(&map->y, size.y / (2 * style->font))};
    km_layout_row(sheet, &(struct km_panel_row){&frame, 1, 1, size.y});
    const bool numbered = !style->terminal &&
                          size.x / map->x.count > km_font_width(style, "100 ") &&
                          size.y / map->y.count > 1.2 * style->font;
    const size_t width = (size_t)map->x.count;
    for (int row = 0, end; row < map->y.count; row = end) {
        for (end = row + 1;
             end < map->y.count && !numbered &&
             memcmp(map->shares + (size_t)row * width, map->shares + (size_t)end * width,
                    width * sizeof *map->shares) == 0;)
            end++;
        draw_rows(sheet, map, row, end, numbered);
    }
    (style->terminal ? add_glyph_legend : add_colour_bar)(sheet, map->title);
}
