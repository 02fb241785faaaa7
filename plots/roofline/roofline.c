/* The roofline chart: its ranges and panels. */
#include "plots/roofline/roofline.h"

#include <stdlib.h>

#include "model/device.h"
#include "plots/font.h"
#include "plots/layout.h"
#include "plots/names.h"

/* Past this, intensities get absurd, and the labels of flat roofs go before their lines. */
static const double MOST_DECADES_FOR_LABELS = 1.3;

/* To the next 1, 2 or 5 times a power of ten, downwards if `direction` is negative. */
static double rounded(double value, double direction)
{
    static const double steps[] = {1, 2, 5, 10};
    const double power = pow(10, floor(log10(value)));
    size_t i = 0;
    while (i + 2 < KM_COUNT(steps) && steps[i + 1] * power <= value)
        i++;
    return power * steps[i + (direction > 0)];
}

static size_t count_panels(const struct km_roofline_chart *chart)
{
    size_t count = 0;
    for (size_t i = 0; i < chart->board_count; i++)
        count += chart->boards[i].panel != KM_PAGE;
    return count;
}

/* Widens the extent to take in the board's ridges, and enough of its slopes to show them. */
static void take_in_roofs(struct km_box *extent, const struct km_board *board)
{
    double last_corner = NAN;
    for (const struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count;
         roof++) {
        const double corner = km_roof_corner(board, roof);
        extent->left = fmin(extent->left, corner / 2);
        last_corner = fmax(last_corner, corner);
        if (!roof->memory) {
            extent->top = fmax(extent->top, roof->value);
            extent->bottom = fmin(extent->bottom, roof->value / 2);
        }
    }
    extent->left = fmin(extent->left, last_corner / 25);
    extent->right = fmax(extent->right, last_corner);
    extent->bottom = fmin(extent->bottom, km_roofs_highest(board, false, NULL) / 12);
}

/* The ranges in FLOP/byte and FLOP/s, as powers of ten, that hold the points and the ridges. */
static struct km_box data_extent(const struct km_roofline_chart *chart)
{
    struct km_box extent = {NAN, NAN, NAN, NAN};
    km_points_extent(chart, &extent);
    for (size_t i = 0; i < chart->board_count; i++)
        take_in_roofs(&extent, &chart->boards[i]);
    if (isnan(extent.left))
        extent = (struct km_box){0.1, extent.top, 100, extent.bottom};
    for (size_t i = 0; i < chart->board_count; i++) {
        const double bandwidth = km_roofs_highest(&chart->boards[i], true, NULL);
        extent.bottom = fmin(extent.bottom, extent.left * bandwidth);
        if (isnan(km_roofs_highest(&chart->boards[i], false, NULL)))
            extent.top = fmax(extent.top, extent.right * bandwidth);
    }
    if (isnan(extent.top))
        extent = (struct km_box){extent.left, 1e13, extent.right, 1e10};
    return (struct km_box){log10(extent.left), log10(extent.top), log10(extent.right),
                           log10(extent.bottom)};
}

/* The right end, as a power of ten, that leaves each flat roof long enough for its label. */
static double room_for_labels(struct km_roofline_chart *chart, double left, double width)
{
    const struct km_style *style = &chart->sheet->style;
    double right = NAN;
    for (const struct km_board *board = chart->boards; board < chart->boards + chart->board_count;
         board++) {
        for (const struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count;
             roof++) {
            if (roof->memory)
                continue;
            /* The label of the highest roof may overhang, as nothing is above it. */
            const bool highest = roof->value >= km_roofs_highest(board, false, NULL);
            const double needed = km_font_width(style, km_roof_label(chart, roof)) *
                                  (highest && !chart->choices->shade ? 0.6 : 1);
            const double share = fmin((needed + style->font / 2) / width, 0.48);
            right = fmax(right, left + (log10(km_roof_corner(board, roof)) - left) / (1 - share));
        }
    }
    return right;
}

static struct km_frame choose_axes(struct km_roofline_chart *chart, struct km_xy size)
{
    const struct km_style *style = &chart->sheet->style;
    const struct km_chart_choices *choices = chart->choices;
    struct km_box data = data_extent(chart);
    data.left -= chart->stretch.left;
    data.bottom -= chart->stretch.left;
    const struct km_xy air = {fmax(data.right - data.left, 1) * 3 * style->font / size.x,
                              fmax(data.top - data.bottom, 1) * 2 * style->font / size.y};
    struct km_box range = {.left = rounded(pow(10, data.left - air.x), -1),

                           .bottom = rounded(pow(10, data.bottom - air.y), -1)};
    const double headroom = 2.1 * style->font / size.y;
    range.top = pow(10, data.top + (data.top - log10(range.bottom)) * headroom / (1 - headroom));
    const double right = fmin(room_for_labels(chart, log10(range.left), size.x),
                              data.right + MOST_DECADES_FOR_LABELS);
    range.right = rounded(pow(10, fmax(right, data.right + air.x) + chart->stretch.right), 1);
    if (choices->x_range[1] > 0)
        range = (struct km_box){choices->x_range[0], range.top, choices->x_range[1], range.bottom};
    if (choices->y_range[1] > 0)
        range = (struct km_box){range.left, choices->y_range[1], range.right, choices->y_range[0]};
    const bool tera = range.bottom > 1.5e8 && range.top > 1e12;
    chart->y_unit = tera ? 1e12 : 1e9;
    const bool narrow = size.x < 15 * style->font;
    const bool long_labels = range.right >= 1e4 || range.left <= 1e-3;
    return (struct km_frame){
        .x =
            km_log_axis(range.left, range.right, size.x / ((long_labels ? 3.2 : 2.7) * style->font),
                        narrow ? "Intensity (FLOP/byte)" : "Arithmetic intensity (FLOP/byte)"),
        .y = km_log_axis(range.bottom / chart->y_unit, range.top / chart->y_unit,
                         size.y / (1.5 * style->font),
                         tera ? "Performance (TFLOP/s)" : "Performance (GFLOP/s)")};
}

/* Lays the panels out on shared axes: four as two rows of two, say. */
static void add_panels(struct km_roofline_chart *chart)
{
    struct km_sheet *sheet = chart->sheet;
    const size_t count = count_panels(chart);
    const size_t most = (size_t)sheet->style.columns;
    const size_t rows = (count + most - 1) / most;
    struct km_frame *frames = km_alloc(count, sizeof *frames);
    struct km_row row = {.columns = (count + rows - 1) / rows, .height = sheet->style.plot_height};
    const double width = km_layout_panel_width(sheet, row.columns);
    row.height = fmin(row.height * (rows > 1 ? 0.85 : 1), width);
    /* More labels than usual get more room. */
    const double labels =
        fmin(chart->choices->top, (double)chart->point_count) - 2 * sheet->style.names;
    row.height *= 1 + fmin(fmax(labels, 0) / 60, 1.5);
    const struct km_frame axes = choose_axes(chart, (struct km_xy){width, row.height});
    for (size_t i = 0, panel = 0; i < chart->board_count; i++) {
        if (chart->boards[i].panel == KM_PAGE)
            continue;
        chart->boards[i].panel = (int)panel;
        frames[panel++] = (struct km_frame){km_device_title(chart->boards[i].device),
                                            km_caption_details(chart, i), axes.x, axes.y};
    }
    for (size_t first = 0; first < count; first += row.columns) {
        row.frames = frames + first;
        row.count = count - first < row.columns ? count - first : row.columns;
        km_layout_row(sheet, &row);
    }
    free(frames);
}

static void fill_panel(struct km_roofline_chart *chart, size_t index)
{
    struct km_board *board = &chart->boards[index];
    km_lines_draw(chart, board);
    km_slopes_draw(chart, index);
    km_points_draw(chart, index);
    struct km_placer placer;
    km_placer_init(&placer, chart->sheet, board->panel);
    km_lines_label(chart, board, &placer, true);
    km_lines_label(chart, board, &placer, false);
    km_slopes_label(chart, index, &placer);
    km_points_label(chart, index, &placer);
    km_lines_label_ridges(chart, board, &placer);
    km_placer_free(&placer);
}

static void add_boards(struct km_roofline_chart *chart)
{
    static const struct km_device unknown;
    const struct km_analysis *analysis = chart->view->analysis;
    chart->board_count = analysis->device_count ? analysis->device_count : 1;
    chart->boards = km_alloc(chart->board_count, sizeof *chart->boards);
    for (size_t i = 0; i < chart->board_count; i++)
        chart->boards[i].device = analysis->device_count ? &analysis->devices[i] : &unknown;
}

static void choose_roofs(struct km_roofline_chart *chart)
{
    for (size_t i = 0; i < chart->board_count; i++) {
        km_roofs_choose(chart, i);
        chart->boards[i].panel = chart->boards[i].roof_count ? 0 : KM_PAGE;
    }
    for (size_t i = 0; i < chart->point_count; i++)
        chart->boards[chart->points[i].board].panel = 0;
    if (!count_panels(chart))
        chart->boards->panel = 0;
}

/* Where the kernels leave a main roof no room for its label, starts again with wider axes. */
static void draw_panels(struct km_roofline_chart *chart)
{
    const struct km_sheet blank = *chart->sheet;
    const size_t omissions = chart->omission_count;
    for (int tries = chart->choices->x_range[1] > 0 ? 1 : 3; tries > 0; tries--) {
        km_sheet_rewind(chart->sheet, &blank);
        chart->omission_count = omissions;

        chart->cramped_slope = chart->cramped_flat = false;
        km_points_name(chart);
        add_panels(chart);
        for (size_t i = 0; i < chart->board_count; i++)
            if (chart->boards[i].panel != KM_PAGE)
                fill_panel(chart, i);
        if (!chart->cramped_slope && !chart->cramped_flat)
            return;
        chart->stretch.left += 0.4 * chart->cramped_slope;
        chart->stretch.right += 0.4 * chart->cramped_flat;
    }
}

static void draw(struct km_roofline_chart *chart)
{
    choose_roofs(chart);
    draw_panels(chart);
    km_caption_add(chart);
    for (size_t i = 0; i < chart->board_count; i++)
        free(chart->boards[i].roofs);
    free(chart->boards);
    free(chart->points);
    free(chart->omissions);
}

static double share_of(const struct km_result *kernel, const struct km_view *view)
{
    const double share = kernel->seconds.total / view->seconds;
    return isfinite(share) ? share : 0;
}

void km_chart_roofline(struct km_sheet *sheet, const struct km_chart_choices *choices,
                       const struct km_view *view)
{
    struct km_roofline_chart chart = {sheet, choices, view};
    add_boards(&chart);
    const struct km_result **kernels = km_chart_ranking(sheet, view);
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = kernels[i];
        km_points_add(&chart, (struct km_point){kernel, .board = (size_t)kernel->facts->device,
                                                .share = share_of(kernel, view)});
    }
    draw(&chart);
}

void km_chart_changes(struct km_sheet *sheet, const struct km_chart_choices *choices,
                      const struct km_changes *changes)
{
    struct km_roofline_chart chart = {sheet, choices, changes->after, .compares = true};
    add_boards(&chart);
    for (const struct km_pair *change = changes->items; change < changes->items + changes->count;
         change++) {
        struct km_point point = {change->base, .gone = true};
        if (change->new)
            point = (struct km_point){change->new, change->base,
                                      .board = (size_t)change->new->facts->device,
                                      .share = share_of(change->new, changes->after)};
        if (change->base)
            chart.boards[point.board].earlier = change->base->gpu;
        km_points_add(&chart, point);
    }
    draw(&chart);
}
