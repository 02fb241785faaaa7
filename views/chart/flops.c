#include "views/chart/flops.h"

#include "model/device.h"
#include "model/unknown.h"
#include "views/chart/flop_roofs.h"
#include "views/describe.h"

static bool counts_integers(enum km_precision precision)
{
    return rate_unit(precision) == KM_UNIT_OP_RATE;
}

/* The furthest level that is known, L2 too if the data stayed there, and all that were typed in. */
struct roof_place flop_place(const struct km_result *kernel, unsigned wanted_levels)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_figure rate =
        roofline ? km_per_second(roofline->work.all_flops, &roofline->work) : KM_NO_FIGURE;
    if (!roofline || !km_is_drawable(rate.value))
        return (struct roof_place){0};
    const bool integers = counts_integers(roofline->precision);
    struct roof_place place = {
        .rate = rate.value, .units = {integers ? "OP/B" : "FLOP/B", integers ? "OP/s" : "FLOP/s"}};
    for (int level = 0; level < KM_LEVELS; level++) {
        place.intensity[level] = roofline->intensity[level].value;
        place.levels |= km_is_drawable(place.intensity[level]) ? 1U << level : 0;
    }
    if (wanted_levels)
        place.levels &= wanted_levels;
    else if (!kernel->facts->typed)
        place.levels &= -place.levels | (roofline->cached ? 1U << KM_L2 : 0);
    const enum km_side sideways =
        place.levels ? roofline->intensity[__builtin_ctz(place.levels)].side : KM_EXACT;
    static const char *const doubts[] = {NULL, "lower bound", "upper bound", "estimate"};
    place.doubt = rate.origin == KM_PREDICTED
                      ? "predicted"
                      : doubts[sideways == rate.side ? rate.side : KM_ROUGH];
    return place;
}

static enum km_level first_level(const struct scene *scene, const struct km_result *kernel)
{
    return (enum km_level)__builtin_ctz(flop_place(kernel, scene->choices->levels).levels);
}

/* Where the user's own counts would put the kernel, at its measured time. */
static void add_declared_spot(struct scene *scene, struct km_point *point,
                              const struct km_result *kernel)
{
    const struct km_counts *counts = kernel->declared;
    const struct km_roofline *roofline = kernel->roofline;
    const enum km_level level = first_level(scene, kernel);
    const double flops = km_either(counts->flops, roofline->work.all_flops.value);
    const double bytes = km_either(km_either(counts->bytes[level], counts->bytes[KM_DRAM]),
                                   roofline->work.bytes[level].value);
    const struct km_spot spot = {
        point->spots->panel, {flops / bytes, flops / roofline->work.seconds},
        KM_TRIANGLE,         KM_DOTTED_LINK,
        .aside = true,       .note = "by its declared counts",
        .subject = kernel};
    if (!km_is_drawable(spot.values.x) || !km_is_drawable(spot.values.y) ||
        (spot.values.x == point->spots->values.x && spot.values.y == point->spots->values.y))
        return;
    *KM_APPEND(point->spots, point->spot_count) = spot;
    km_legend_add(
        &scene->plot.legend,
        (struct km_swatch){"by declared counts", KM_SWATCH_MARK, {KM_MUTED}, KM_TRIANGLE});
}

static void add_launch_ceiling(struct scene *scene, const struct km_point *point,
                               const struct km_roofline *roofline)
{
    struct km_roof_panel *panel = &scene->plot.panels[point->spots->panel];
    const double flops = roofline->sm_share * roofline->roofs.flops[roofline->precision];
    if (!(roofline->sm_share < 1 && flops > 0))
        return;
    *KM_APPEND(panel->guides, panel->guide_count) =
        (struct km_guide){{km_or_zero(flops / roofline->roofs.bandwidth[KM_DRAM]), flops},
                          {INFINITY, flops},
                          {point->colour, 1.6, KM_DASH_DOT},
                          km_sheet_text(scene->sheet, "%s of SMs", KM_PERCENT(roofline->sm_share)),
                          1};
    km_legend_add(
        &scene->plot.legend,
        (struct km_swatch){"ceiling of the launch", KM_SWATCH_LINE, {KM_MUTED, 1.6, KM_DASH_DOT}});
}

/* The least certain origin of the figures that place a kernel, or "" if all were counted. */
static const char *origin_of(const struct scene *scene, const struct km_result *kernel)
{
    const struct km_work *work = &kernel->roofline->work;
    const enum km_origin flops = work->all_flops.origin;
    const enum km_origin bytes = work->bytes[first_level(scene, kernel)].origin;
    return cast_origin(flops > bytes ? flops : bytes);
}

/* What the kernels of one panel have in common. The others say in their names how they differ. */
struct common {
    enum km_precision precision;
    const char *origin;
    bool other_precisions, other_origins;
    unsigned levels;
};

static void mark_point(struct scene *scene, size_t member, const struct common *common)
{
    struct km_sheet *sheet = scene->sheet;
    struct km_point *point = &scene->plot.points[member];
    const struct km_result *kernel = scene->cast->members[member].kernel;
    const struct km_result *first = point->spots[point->spot_count - 1].subject;
    const enum km_precision precision = kernel->roofline->precision;
    const char *marks = precision == common->precision ? "" : km_precision_title(precision);
    if (first->roofline->precision != precision)
        marks = km_sheet_join(
            sheet, marks, ", ",
            km_sheet_text(sheet, "was %s", km_precision_title(first->roofline->precision)));
    if (common->other_origins)
        marks = km_sheet_join(sheet, marks, ", ", origin_of(scene, kernel));
    if (*marks)
        point->name = km_sheet_join(sheet, point->name, " ", km_sheet_text(sheet, "(%s)", marks));
    if (kernel->declared && !scene->cast->runs)
        add_declared_spot(scene, point, kernel);
    if (scene->choices->launch_ceilings)
        add_launch_ceiling(scene, point, kernel->roofline);
}

/* Marks the panel's points, and returns the precision, levels and origin of their figures. */
static const char *describe_work(struct scene *scene, size_t panel)
{
    struct common common = {0};
    for (size_t i = 0; i < scene->cast->count; i++) {
        const struct km_result *kernel = scene->cast->members[i].kernel;
        if (scene->plot.points[i].spots->panel != panel)
            continue;
        if (!common.origin)
            common = (struct common){kernel->roofline->precision, origin_of(scene, kernel)};
        common.other_precisions |= kernel->roofline->precision != common.precision;
        common.other_origins |= origin_of(scene, kernel) != common.origin;
        common.levels |= scene_board(scene, kernel)->levels;
    }
    for (size_t i = 0; i < scene->plot.named; i++)
        if (scene->plot.points[i].spots->panel == panel)
            mark_point(scene, i, &common);
    if (!common.origin)
        return "";
    const char *work =
        km_sheet_text(scene->sheet, "%s%s; %s bytes", km_precision_title(common.precision),
                      common.other_precisions ? " unless marked" : "",
                      scene_levels_text(scene->sheet, common.levels));
    if (common.other_origins || !*common.origin)
        return work;
    return km_sheet_text(scene->sheet, "%s; counts %s", work, common.origin);
}

static void set_titles(struct km_roof_plot *plot, unsigned precisions)
{
    static const char *const titles[][4] = {
        {"Arithmetic intensity (FLOP/byte)", "Intensity (FLOP/byte)", "Performance (GFLOP/s)",
         "Performance (TFLOP/s)"},
        {"Arithmetic intensity (OP/byte)", "Intensity (OP/byte)", "Performance (GOP/s)",
         "Performance (TOP/s)"},
        {"Arithmetic intensity (FLOP or OP/byte)", "Intensity (FLOP or OP/byte)",
         "Performance (GFLOP/s or GOP/s)", "Performance (TFLOP/s or TOP/s)"}};
    bool kinds[2] = {false, false};
    for (enum km_precision i = 0; i < KM_PRECISIONS; i++)
        kinds[counts_integers(i)] |= precisions & 1U << i;
    const char *const *row = titles[kinds[1] ? 1 + kinds[0] : 0];
    for (int i = 0; i < 2; i++) {
        plot->x_titles[i] = row[i];
        plot->y_titles[i] = row[2 + i];
    }
}

/* Adds the board's roofs, and a sentence to `notes` if a roof is unknown. */
static unsigned fill_board(struct scene *scene, struct board *board, const char **notes)
{
    struct km_sheet *sheet = scene->sheet;
    struct km_roof_panel *panel = &scene->plot.panels[board->panel];
    const char *gpu = km_device_title(board->gpu);
    const size_t before = panel->roof_count;
    const struct flop_roofs roofs = add_flop_roofs(scene, board);
    const char *note = "";
    if (panel->roof_count == before)
        note = km_sheet_text(sheet, "No roofs are known for %s.", gpu);
    else if (*roofs.unknown && (scene->cast->count || scene->choices->precisions))
        note = km_sheet_text(sheet, "Unknown roofs of %s: %s.", gpu, roofs.unknown);
    *notes = km_sheet_join(sheet, *notes, " ", note);
    return roofs.precisions;
}

static void note_work(struct km_sheet *sheet, const struct chart_choices *choices,
                      const struct cast *cast)
{
    unsigned other_levels = 0;
    bool mixed = false;
    for (size_t i = 0; i < cast->count; i++) {
        const struct km_result *kernel = cast->members[i].kernel;
        const unsigned levels = flop_place(kernel, choices->levels).levels;
        mixed |= kernel->roofline->mixed;
        for (int level = 0; level < KM_LEVELS && !kernel->facts->typed; level++)
            other_levels |= kernel->roofline->work.other_bytes[level] ? levels & 1U << level : 0;
    }
    if (other_levels)
        km_layout_note(
            sheet, "%s bytes are all traffic, not only the return path that the roof describes.",
            scene_levels_text(sheet, other_levels));
    if (mixed)
        km_layout_note(sheet, "Some points are means over launches that did different work.");
}

void draw_flop_roofline(struct km_sheet *sheet, const struct chart_choices *choices,
                        const struct cast *cast)
{
    struct scene scene = {sheet, choices, cast, flop_place, .last_roofs = true};
    scene_build(&scene, true);
    for (size_t i = 0; i < scene.plot.panel_count; i++)
        scene.plot.panels[i].details = describe_work(&scene, i);
    const char *notes = "";
    unsigned precisions = 0;
    for (size_t i = 0; i < scene.board_count; i++)
        precisions |= fill_board(&scene, &scene.boards[i], &notes);
    set_titles(&scene.plot, precisions);
    if (choices->shade && !scene.overlaid) {
        scene.plot.regions[0] = "memory bound";
        scene.plot.regions[1] = "compute bound";
    }
    scene_draw(&scene, "Roofline");
    km_layout_note(sheet, "%s", notes);
    note_work(sheet, choices, cast);
}
