#include "views/chart/flop_roofs.h"

#include <string.h>

#include "model/device.h"
#include "support/text.h"
#include "views/describe.h"

/* Roofs nearer than this cannot be told apart. */
static const double ALIKE = 0.015;

/* A precision with a smaller share of a kernel's FLOPs cannot lift it visibly above its roof. */
static const double MINOR_WORK = 0.02;

/* For a GPU with no kernels; the second is for a crowded chart. */
static const unsigned FEW_PRECISIONS = 1U << KM_FP32 | 1U << KM_TENSOR_FP16;
static const unsigned USUAL_PRECISIONS =
    FEW_PRECISIONS | 1U << KM_FP64 | 1U << KM_TENSOR_TF32 | 1U << KM_TENSOR_FP8;

/* Every precision's roof, and then every level's. */
enum { ROOFS = KM_PRECISIONS + KM_LEVELS };

struct survey {
    struct scene *scene;
    struct board *board;
    struct flop_roofs result;
    unsigned levels;
    double clocked[ROOFS], earlier[ROOFS], datasheet[ROOFS]; /* 0 where unknown */
};

/* The highest roofs hold for every kernel. One that is hardly higher leaves that of the longer
 * kernel, which the table shows too. */
static void raise_roofs(double values[ROOFS], const struct km_roofs *roofs)
{
    double all[ROOFS];
    memcpy(all, roofs->flops, sizeof roofs->flops);
    memcpy(all + KM_PRECISIONS, roofs->bandwidth, sizeof roofs->bandwidth);
    for (int i = 0; i < ROOFS; i++)
        values[i] = all[i] > LIKE_CLOCKS * values[i] ? all[i] : values[i];
}

static void want_precisions(struct flop_roofs *result, const struct km_roofline *roofline)
{
    if (!result->precisions)
        result->leading = roofline->precision;
    result->precisions |= 1U << roofline->precision;
    for (int i = 0; i < KM_PRECISIONS; i++)
        if (roofline->work.flops[i].value > MINOR_WORK * roofline->work.all_flops.value)
            result->precisions |= 1U << i;
}

/* A board with no kernels takes after the others, so that they can be compared. */
static void hear_kernels(struct survey *survey)
{
    const struct scene *scene = survey->scene;
    const size_t last = scene->cast->run_count - 1;
    for (size_t i = 0; i < scene->cast->count; i++)
        for (size_t run = last + 1; run-- > 0;) {
            const struct km_result *kernel = scene_step(scene, i, run);
            const struct board *board = kernel ? scene_board(scene, kernel) : NULL;
            if (!board || (board != survey->board && survey->board->levels))
                continue;
            want_precisions(&survey->result, kernel->roofline);
            survey->levels |= board->levels;
            if (board == survey->board && !kernel->roofline->nominal_clock)
                raise_roofs(run == last || scene->overlaid ? survey->clocked : survey->earlier,
                            &kernel->roofline->roofs);
        }
}

static void choose_wanted(struct survey *survey)
{
    const struct scene *scene = survey->scene;
    const struct km_calibration *calibration = &survey->board->gpu->calibration;
    if (!survey->result.precisions) {
        survey->result.precisions =
            scene->board_count > 2 || scene->overlaid ? FEW_PRECISIONS : USUAL_PRECISIONS;
        for (int i = 0; i < calibration->ceiling_count; i++) {
            const int precision = km_precision_find(calibration->ceilings[i].of);
            const int level = km_level_find(calibration->ceilings[i].of);
            survey->result.precisions |= precision < 0 ? 0 : 1U << precision;
            survey->levels |= level < 0 ? 0 : 1U << level;
        }
    }
    survey->levels =
        scene->choices->levels ? scene->choices->levels : survey->levels | 1U << KM_DRAM;
    if (scene->choices->precisions)
        survey->result.precisions = scene->choices->precisions;
}

/* Equal roofs of one origin share a line: "Tensor FP16, BF16". */
static void add_roof(struct survey *survey, struct km_roof roof, enum km_unit unit,
                     enum km_dash dash)
{
    struct km_sheet *sheet = survey->scene->sheet;
    const struct km_roof_panel *panel = &survey->scene->plot.panels[survey->board->panel];
    roof.amount = km_sheet_text(sheet, "%s", km_show(roof.value, unit).text);
    for (struct km_roof *twin = panel->roofs; twin < panel->roofs + panel->roof_count; twin++) {
        if (twin->origin != roof.origin || twin->main != roof.main ||
            !km_text_equal(twin->amount, roof.amount))
            continue;
        const bool tensors =
            km_text_starts(twin->name, "Tensor ") && km_text_starts(roof.name, "Tensor ");
        twin->name = km_sheet_join(sheet, twin->name, ", ", roof.name + (tensors ? 7 : 0));
        twin->leading |= roof.leading;
        return;
    }
    scene_add_roof(survey->scene, survey->board, survey->board->panel, roof, dash);
}

/* Adds the GPU's named ceilings for one precision or level. Returns whether there was one. */
static bool add_named(struct survey *survey, struct km_roof roof, const char *of, enum km_unit unit)
{
    const struct km_calibration *calibration = &survey->board->gpu->calibration;
    bool found = false;
    roof.origin = "named ceiling";
    for (int i = 0; i < calibration->ceiling_count; i++) {
        if (strcmp(calibration->ceilings[i].of, of) != 0 || !(calibration->ceilings[i].value > 0))
            continue;
        roof.name = km_sheet_text(survey->scene->sheet, "%s", calibration->ceilings[i].name);
        roof.value = calibration->ceilings[i].value;
        add_roof(survey, roof, unit, roof.main ? KM_SOLID : KM_DOTTED);
        found = true;
    }
    return found;
}

static bool differs(double value, double other)
{
    return value > 0 && !(fabs(value / other - 1) < ALIKE);
}

static struct km_roof of_origin(struct km_roof roof, const char *origin, double value)
{
    roof.origin = origin;
    roof.value = value;
    return roof;
}

/* The main roof is the one at the measured clock, else the named ones, else the datasheet's. */
static void add_opinions(struct survey *survey, int index, struct km_roof roof, const char *of,
                         enum km_unit unit)
{
    const struct scene *scene = survey->scene;
    const double clocked = survey->clocked[index];
    const double datasheet = survey->datasheet[index];
    if (clocked > 0)
        add_roof(survey,
                 of_origin(roof, scene->cast->runs ? "later roof" : "measured clock", clocked),
                 unit, KM_SOLID);
    roof.main = clocked == 0;
    roof.main &= !add_named(survey, roof, of, unit);
    /* Many pairs of lines cannot be followed. */
    const bool worth_a_pair =
        roof.leading || (!roof.slope && __builtin_popcount(survey->result.precisions) <= 3);
    const bool second_opinion =
        worth_a_pair && !scene->choices->hide_datasheet && !scene->cast->runs;
    const bool measured =
        survey->board->highest_hz > 0 || survey->board->gpu->calibration.ceiling_count;
    if (differs(datasheet, clocked) && (roof.main || second_opinion)) {
        add_roof(survey, of_origin(roof, "datasheet", datasheet), unit,
                 roof.main && !measured ? KM_SOLID : KM_DASHED);
        survey->board->datasheet = true;
    }
    if (roof.main && datasheet == 0)
        survey->result.unknown =
            km_sheet_join(scene->sheet, survey->result.unknown, ", ", roof.name);
    roof.main = false;
    if (differs(survey->earlier[index], clocked > 0 ? clocked : datasheet))
        add_roof(survey, of_origin(roof, "earlier roof", survey->earlier[index]), unit, KM_DOTTED);
}

struct flop_roofs add_flop_roofs(struct scene *scene, struct board *board)
{
    struct survey survey = {scene, board, {KM_FP32, .unknown = ""}};
    const struct km_roofs datasheet = km_nominal_roofs(board->gpu);
    raise_roofs(survey.datasheet, &datasheet);
    hear_kernels(&survey);
    choose_wanted(&survey);
    for (enum km_precision i = 0; i < KM_PRECISIONS; i++) {
        const struct km_roof roof = {km_precision_title(i),
                                     .ridge_unit =
                                         rate_unit(i) == KM_UNIT_OP_RATE ? "OP/B" : "FLOP/B",
                                     .main = true, .leading = i == survey.result.leading};
        if (survey.result.precisions & 1U << i)
            add_opinions(&survey, (int)i, roof, km_precision_name(i), rate_unit(i));
    }
    for (enum km_level i = 0; i < KM_LEVELS; i++) {
        const struct km_roof roof = {km_level_title(i), .slope = true, .main = true,
                                     .leading = i == KM_DRAM};
        if (survey.levels & 1U << i)
            add_opinions(&survey, KM_PRECISIONS + (int)i, roof, km_level_name(i),
                         KM_UNIT_BANDWIDTH);
    }
    return survey.result;
}
