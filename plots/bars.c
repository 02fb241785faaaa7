#include "plots/bars.h"

#include <math.h>

#include "plots/font.h"

static double longest(const struct km_bars *bars)
{
    double most = 0;
    for (const struct km_bar *bar = bars->bars; bar < bars->bars + bars->count; bar++)
        for (int layer = 0; layer < KM_BAR_LAYERS && !bar->rest; layer++)
            most = fmax(most, fmax(bar->values[layer], bar->high));
    /* The rest gets a little more room, so that it is seen to be the longest. */
    for (size_t i = 0; i < bars->count; i++)
        if (bars->bars[i].rest)
            most = fmax(most, fmin(*bars->bars[i].values, 1.25 * most));
    return most > 0 ? most / bars->unit : 1;
}

static int add_panel(struct km_sheet *sheet, const struct km_bars *bars)
{
    const struct km_style *style = &sheet->style;
    double names = 0;
    double texts = 0;
    for (size_t i = 0; i < bars->count; i++) {
        names = fmin(fmax(names, km_font_width(style, bars->bars[i].name)), 0.42 * style->width);
        texts = fmin(fmax(texts, km_font_width(style, bars->bars[i].text)), 0.3 * style->width);
    }
    const double end = style->terminal ? 1 : 0.65;
    const double space = style->font / 2;
    const double ticks = fmin((style->width - names - texts) / (3.5 * style->font), 8);
    const double most = bars->most > 0 ? bars->most : longest(bars);
    struct km_frame frame = {bars->name,
                             bars->details,
                             km_decimal_axis(0, 1.04 * most, ticks, bars->title),
                             {fmax((double)bars->count, 1) - 1 + end, -end}};
    frame.x.step = bars->step > 0 ? bars->step : frame.x.step;
    frame.x.unit = bars->unit;
    frame.x.grid = true;
    const double height = (frame.y.min - frame.y.max) * style->line * (style->terminal ? 1 : 1.3);
    const int index =
        km_layout_row(sheet, &(struct km_panel_row){&frame, 1, 1, height, 1.02 * names + space,
                                                    texts + space + style->cell});
    const struct km_panel *panel = &sheet->panels[index];
    for (size_t i = 0; i < bars->count; i++) {
        const double y = km_panel_place(panel, 0, (double)i).y;
        const char *name = km_font_shorten(style, bars->bars[i].name, names, &sheet->arena);
        const char *text = km_font_shorten(style, bars->bars[i].text, texts, &sheet->arena);
        km_sheet_label(sheet, (struct km_lettering){
                                  KM_PAGE, name, {panel->box.left - space, y}, KM_RIGHT, KM_INK});
        km_sheet_label(
            sheet, (struct km_lettering){
                       KM_PAGE, text, {panel->box.right + space + texts, y}, KM_RIGHT, KM_MUTED});
    }
    return index;
}

/* `end` is the middle of the bar's end, and `height` its share of a row. */
static void draw_tile(struct km_sheet *sheet, struct km_tile tile, struct km_xy end, double height)
{
    const struct km_style *style = &sheet->style;
    const double half = style->line * (style->terminal ? 0.5 : 0.65 * height);
    tile.box = (struct km_box){sheet->panels[tile.panel].box.left + style->cell / 2, end.y - half,
                               end.x + style->cell / 2, end.y + half};
    km_sheet_tile(sheet, tile);
}

/* Two strokes across a bar show that it is longer than it is drawn. */
static void draw_break(struct km_sheet *sheet, int panel, struct km_xy end)
{
    const double em = sheet->style.font;
    for (int i = 1; i <= 2; i++) {
        const double x = end.x - (0.6 + 0.45 * i) * em;
        const double y = sheet->style.terminal ? 0.1 : 0.6 * em;
        km_sheet_line(sheet, (struct km_line){panel,
                                              {x - y / 3, end.y + y},
                                              {x + y / 3, end.y - y},
                                              {KM_INK, 1.4},
                                              .front = true});
    }
}

static void draw_layer(struct km_sheet *sheet, int index, const struct km_bars *bars, int layer)
{
    const struct km_panel *panel = &sheet->panels[index];
    const struct km_swatch *swatch = &bars->layers[layer];
    const double most = panel->x.max / 1.03 * bars->unit;
    for (size_t i = 0; i < bars->count; i++) {
        const struct km_bar *bar = &bars->bars[i];
        const struct km_xy end = km_panel_place(panel, fmin(bar->values[layer], most), (double)i);
        const unsigned colour = bar->rest ? KM_FAINT : swatch->pen.colour;
        if (!(bar->values[layer] > 0))
            continue;
        if (swatch->kind == KM_SWATCH_TILE)
            draw_tile(sheet, (struct km_tile){index, .colour = colour, swatch->glyph}, end,
                      layer ? 0.3 : 0.66);
        else
            km_sheet_mark(sheet, (struct km_mark){index, end, swatch->marker,
                                                  0.25 * sheet->style.font, colour});
        if (bar->values[layer] > most)
            draw_break(sheet, index, end);
    }
}

static const struct km_pen WHISKER = {KM_INK, 1.5};

static void draw_whisker(struct km_sheet *sheet, int index, const struct km_bar *bar, double row)
{
    struct km_line lines[] = {
        {index, {bar->low, row}, {bar->high, row}, WHISKER, .front = true},
        {index, {bar->low, row - 0.2}, {bar->low, row + 0.2}, WHISKER, .front = true},
        {index, {bar->high, row - 0.2}, {bar->high, row + 0.2}, WHISKER, .front = true}};
    for (size_t i = 0; i < KM_COUNT(lines); i++)
        km_sheet_segment(sheet, &lines[i]);
}

void km_bars_draw(struct km_sheet *sheet, const struct km_bars *bars)
{
    const int index = add_panel(sheet, bars);
    struct km_legend legend = {0};
    for (int layer = 0; layer < KM_BAR_LAYERS; layer++) {
        const size_t before = sheet->tile_count + sheet->mark_count;
        draw_layer(sheet, index, bars, layer);
        if (bars->layers[layer].text && sheet->tile_count + sheet->mark_count > before)
            km_legend_add(&legend, bars->layers[layer]);
    }
    for (size_t i = 0; i < bars->count; i++) {
        if (!(bars->bars[i].high > 0))
            continue;
        draw_whisker(sheet, index, &bars->bars[i], (double)i);
        if (bars->interval)
            km_legend_add(&legend, (struct km_swatch){bars->interval, KM_SWATCH_LINE, WHISKER});
    }
    km_layout_legend(sheet, &legend);
}
