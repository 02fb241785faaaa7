/* Which roofs a panel has. */
#include <string.h>

#include "model/device.h"
#include "plots/roofline/roofline.h"
#include "support/units.h"

/* Roofs nearer than this cannot be told apart. */
static const double ALIKE = 0.015;

/* A precision with a smaller share of a kernel's FLOPs cannot lift it visibly above its roof. */
static const double MINOR_WORK = 0.02;

static const unsigned USUAL_PRECISIONS = 1U << KM_FP64 | 1U << KM_FP32 | 1U << KM_TENSOR_TF32 |
                                         1U << KM_TENSOR_FP16 | 1U << KM_TENSOR_FP8;

/* For panels too small for those. */
static const unsigned FEW_PRECISIONS = 1U << KM_FP32 | 1U << KM_TENSOR_FP16;

static struct km_roofs no_roofs(void)
{
    struct km_roofs roofs;
    for (int i = 0; i < KM_PRECISIONS; i++)
        roofs.flops[i] = NAN;
    for (int i = 0; i < KM_LEVELS; i++)
        roofs.bandwidth[i] = NAN;
    return roofs;
}

/* A roof that is hardly higher leaves that of the longer kernel, which the table shows too. */
static double higher(double value, double other)
{
    return value > 0 && !(other > KM_LIKE_CLOCKS * value) ? value : other;
}

static void raise_roofs(struct km_roofs *roofs, const struct km_roofs *other)
{
    for (int i = 0; i < KM_PRECISIONS; i++)
        roofs->flops[i] = higher(roofs->flops[i], other->flops[i]);
    for (int i = 0; i < KM_LEVELS; i++)
        roofs->bandwidth[i] = higher(roofs->bandwidth[i], other->bandwidth[i]);
}

struct opinions {
    struct km_roofs clocked, datasheet, earlier;
};

/* Where clocks differ, the highest roofs are the ones that hold for every kernel. */
static void hear_kernel(struct km_board *board, struct opinions *opinions,
                        const struct km_roofline *roofline)
{
    if (!roofline || roofline->nominal_clock)
        return;
    raise_roofs(&opinions->clocked, &roofline->roofs);
    board->lowest_hz = fmin(board->lowest_hz, roofline->work.sm_hz);
    board->highest_hz = higher(board->highest_hz, roofline->work.sm_hz);
}

static unsigned precisions_of(const struct km_roofline *roofline)
{
    unsigned precisions = 1U << roofline->precision;
    for (int i = 0; i < KM_PRECISIONS; i++)
        if (roofline->work.flops[i].value > MINOR_WORK * roofline->work.all_flops.value)
            precisions |= 1U << i;
    return precisions;
}

static void hear_point(struct km_board *board, struct opinions *opinions,
                       const struct km_point *point)
{
    const struct km_roofline *roofline = point->kernel->roofline;
    if (!board->precisions)
        board->precision = roofline->precision;
    board->precisions |= precisions_of(roofline);
    board->levels |= point->levels;
    if (point->gone)
        raise_roofs(&opinions->earlier, &roofline->roofs);
    else
        hear_kernel(board, opinions, roofline);
    if (point->before) {
        board->precisions |= precisions_of(point->before->roofline);
        raise_roofs(&opinions->earlier, &point->before->roofline->roofs);
    }
}

static bool differs(double value, double other)
{
    return value > 0 && !(fabs(value / other - 1) < ALIKE);
}

static void add_roof(struct km_roofline_chart *chart, struct km_board *board, struct km_roof roof)
{
    for (size_t i = 0; i < board->roof_count; i++) {
        struct km_roof *twin = &board->roofs[i];
        if (twin->memory != roof.memory || twin->source != roof.source || twin->main != roof.main ||
            fabs(twin->value / roof.value - 1) > 1e-4)
            continue;
        const bool tensors =
            strncmp(twin->name, "Tensor ", 7) == 0 && strncmp(roof.name, "Tensor ", 7) == 0;
        twin->name =
            km_sheet_text(chart->sheet, "%s, %s", twin->name, roof.name + (tensors ? 7 : 0));
        return;
    }
    *KM_APPEND(board->roofs, board->roof_count) = roof;
}

static double value_for(const struct km_roofs *roofs, const struct km_roof *roof)
{
    return roof->memory ? roofs->bandwidth[roof->of] : roofs->flops[roof->of];
}

/* Adds the device's named ceilings for one precision or level. Returns whether there was one. */
static bool add_named(struct km_roofline_chart *chart, struct km_board *board, struct km_roof roof)
{
    const struct km_calibration *calibration = &board->device->calibration;
    const char *of = roof.memory ? km_level_name((enum km_level)roof.of)
                                 : km_precision_name((enum km_precision)roof.of);
    bool found = false;
    for (int i = 0; i < calibration->ceiling_count; i++) {
        const struct km_ceiling *ceiling = &calibration->ceilings[i];
        if (strcmp(ceiling->of, of) != 0 || !(ceiling->value > 0))
            continue;
        roof.name = km_sheet_text(chart->sheet, "%s", ceiling->name);
        roof.value = ceiling->value;
        roof.source = KM_ROOF_NAMED;
        add_roof(chart, board, roof);
        found = true;
    }
    return found;
}

/* The main roof is the one at the measured clock, else the named ones, else the datasheet's. */
static void add_roofs_of(struct km_roofline_chart *chart, struct km_board *board,
                         const struct opinions *opinions, struct km_roof roof)
{
    const double clocked = value_for(&opinions->clocked, &roof);
    const double datasheet = value_for(&opinions->datasheet, &roof);
    const double earlier = value_for(&opinions->earlier, &roof);
    roof.main = true;
    if (clocked > 0) {
        roof.value = clocked;
        roof.source = KM_ROOF_CLOCKED;
        add_roof(chart, board, roof);
        roof.main = false;
    }
    if (add_named(chart, board, roof))
        roof.main = false;
    /* No datasheet gives the bandwidth of a cache, and many pairs of lines cannot be followed. */
    const bool worth_a_pair = roof.memory ? roof.of == KM_DRAM
                                          : roof.of == (int)board->precision ||
                                                __builtin_popcount(board->precisions) <= 3;
    const bool second_opinion = !chart->choices->hide_datasheet && !chart->compares && worth_a_pair;
    if (differs(datasheet, clocked) && (roof.main || second_opinion)) {
        roof.value = datasheet;
        roof.source = KM_ROOF_DATASHEET;
        add_roof(chart, board, roof);
    }
    unsigned *unknown = roof.memory ? &board->unknown_levels : &board->unknown_precisions;
    if (roof.main && !(datasheet > 0))
        *unknown |= 1U << roof.of;
    if (differs(earlier, clocked > 0 ? clocked : datasheet))
        add_roof(chart, board,
                 (struct km_roof){roof.name, roof.memory, roof.of, earlier, KM_ROOF_EARLIER});
}

/* A panel with no kernels takes after the others, so that they can be compared. */
static void choose_wanted(const struct km_roofline_chart *chart, struct km_board *board)
{
    const struct km_calibration *calibration = &board->device->calibration;
    const bool bare = !board->precisions;
    for (size_t i = 0; bare && i < chart->point_count; i++) {
        board->precisions |= precisions_of(chart->points[i].kernel->roofline);
        board->levels |= chart->points[i].levels;
    }
    for (size_t i = 0; !chart->point_count && i < chart->omission_count; i++) {
        const struct km_roofline *roofline = chart->omissions[i].kernel->roofline;
        const bool tensors = roofline && roofline->work.busy[KM_BUSY_TENSOR] > MINOR_WORK;
        board->precisions |= 1U << KM_FP32 | (tensors ? 1U << KM_TENSOR_FP16 : 0);
    }
    if (!board->precisions) {
        board->precisions = chart->board_count > 2 ? FEW_PRECISIONS : USUAL_PRECISIONS;
        for (int i = 0; i < calibration->ceiling_count; i++) {
            const int precision = km_precision_find(calibration->ceilings[i].of);
            const int level = km_level_find(calibration->ceilings[i].of);
            board->precisions |= precision < 0 ? 0 : 1U << precision;
            board->levels |= level < 0 ? 0 : 1U << level;
        }
    }
    if (bare)
        board->precision =
            chart->point_count ? chart->points->kernel->roofline->precision : KM_FP32;
    board->levels = chart->choices->levels ? chart->choices->levels : board->levels | 1U << KM_DRAM;
    if (chart->choices->precisions)
        board->precisions = chart->choices->precisions;
}

void km_roofs_choose(struct km_roofline_chart *chart, size_t index)
{
    struct km_board *board = &chart->boards[index];
    struct opinions opinions = {no_roofs(), km_nominal_roofs(board->device), no_roofs()};
    board->lowest_hz = board->highest_hz = NAN;
    for (size_t i = 0; i < chart->point_count; i++)
        if (chart->points[i].board == index)
            hear_point(board, &opinions, &chart->points[i]);
    for (size_t i = 0; i < chart->omission_count && !board->precisions && !chart->compares; i++)
        if (chart->omissions[i].kernel->facts->device == (int)index)
            hear_kernel(board, &opinions, chart->omissions[i].kernel->roofline);
    choose_wanted(chart, board);
    for (enum km_precision i = 0; i < KM_PRECISIONS; i++)
        if (board->precisions & 1U << i)
            add_roofs_of(chart, board, &opinions,
                         (struct km_roof){km_precision_title(i), false, (int)i});
    for (enum km_level i = 0; i < KM_LEVELS; i++)
        if (board->levels & 1U << i)
            add_roofs_of(chart, board, &opinions,
                         (struct km_roof){km_level_title(i), true, (int)i});
}

double km_roofs_highest(const struct km_board *board, bool memory, const struct km_roof *like)
{
    double highest = NAN;
    for (const struct km_roof *roof = board->roofs; roof < board->roofs + board->roof_count; roof++)
        if (roof->memory == memory &&
            (roof->main || (like && !like->main && like->source == roof->source)))
            highest = fmax(highest, roof->value);
    return highest;
}

double km_roof_corner(const struct km_board *board, const struct km_roof *roof)
{
    const double other = km_roofs_highest(board, !roof->memory, roof);
    return roof->memory ? other / roof->value : roof->value / other;
}

const char *km_roof_label(struct km_roofline_chart *chart, const struct km_roof *roof)
{
    const enum km_unit unit = roof->memory ? KM_UNIT_BANDWIDTH : KM_UNIT_FLOP_RATE;
    return km_sheet_text(chart->sheet, "%s %s", roof->name, km_show(roof->value, unit).text);
}

struct km_pen km_roof_pen(enum km_roof_source source, bool solid)
{
    if (solid)
        return (struct km_pen){KM_INK, 2.4, KM_SOLID};
    return (struct km_pen){0x7a7a7a, source == KM_ROOF_DATASHEET ? 1.5 : 2,
                           source == KM_ROOF_DATASHEET ? KM_DASHED : KM_DOTTED};
}
