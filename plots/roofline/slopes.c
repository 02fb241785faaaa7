
#include "plots/roofline/roofline.h"
#include "support/units.h"

/* Slopes are for the few longest kernels, and only where no kernel has a point. */
enum { MOST_SLOPES = 3 };

/* A kernel that reaches less of the roof would have too short a line. */
static const double LEAST_SHARE = 0.02;

/* The DRAM bandwidth of a kernel that gets a slope on that board, else NaN. */
static double bandwidth_of(const struct km_roofline_chart *chart, size_t board, size_t omission)
{
    const struct km_result *kernel = chart->omissions[omission].kernel;
    const struct km_roofline *roofline = kernel->roofline;
    if (chart->point_count || chart->compares || omission >= MOST_SLOPES || !roofline ||
        kernel->facts->device != (int)board || !km_point_lacks_flops(kernel) ||
        !(chart->boards[board].levels & 1U << KM_DRAM))
        return NAN;
    const double bandwidth = roofline->work.bytes[KM_DRAM].value / roofline->work.seconds;
    const double share = bandwidth / roofline->roofs.bandwidth[KM_DRAM];
    return share > LEAST_SHARE && isfinite(share) ? bandwidth : NAN;
}

void km_slopes_draw(struct km_roofline_chart *chart, size_t board)
{
    struct km_sheet *sheet = chart->sheet;
    const int panel = chart->boards[board].panel;
    const struct km_axis *x = &sheet->panels[panel].x;
    for (size_t i = 0; i < chart->omission_count; i++) {
        const double bandwidth = bandwidth_of(chart, board, i);
        if (isnan(bandwidth))
            continue;
        const double end =
            fmin(x->max, km_roofs_highest(&chart->boards[board], false, NULL) / bandwidth);

        struct km_line *slope = &chart->omissions[i].slope;
        *slope = (struct km_line){
            panel,
            {x->min, x->min * bandwidth},
            {end, end * bandwidth},
            {km_hue(&sheet->style, i), 2, KM_DOTTED},
            .note = km_sheet_text(sheet, "%s", km_show(bandwidth, KM_UNIT_BANDWIDTH).text)};
        if (end <= x->min || !km_lines_add(chart, slope))
            slope->note = NULL;
    }
}

void km_slopes_label(struct km_roofline_chart *chart, size_t board, struct km_placer *placer)
{
    for (size_t i = 0; i < chart->omission_count; i++) {
        const struct km_line *slope = &chart->omissions[i].slope;
        const struct km_label label = {.text = slope->note, .colour = km_deep(slope->pen.colour)};
        if (slope->note && chart->omissions[i].kernel->facts->device == (int)board)
            km_place_along(placer, label, slope, 0.3, false);
    }
}
