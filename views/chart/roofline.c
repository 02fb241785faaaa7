#include "views/chart/roofline.h"

#include <string.h>

#include "analysis/rename.h"
#include "support/text.h"
#include "views/chart/bars.h"
#include "views/chart/flops.h"
#include "views/chart/instructions.h"
#include "views/chart/series.h"
#include "views/describe.h"

/* Beside a roofline of FLOPs, kernels with less of the time than this get only a bar each. */
static const double SHARE_FOR_SECOND_ROOFLINE = 0.25;

static bool has_flops(const struct km_result *kernel, const void *choices)
{
    return flop_place(kernel, ((const struct chart_choices *)choices)->levels).levels;
}

static bool has_instructions(const struct km_result *kernel, const void *choices)
{
    return instruction_place(kernel, ((const struct chart_choices *)choices)->levels).levels;
}

static bool has_bandwidth(const struct km_result *kernel, const void *context)
{
    (void)context;
    const struct km_roofline *roofline = kernel->roofline;
    return roofline && isfinite(roofline->work.bytes[KM_DRAM].value / roofline->work.seconds);
}

/* Why a kernel is not on the roofline of FLOPs. */
static const char *obstacle_of(const struct km_result *kernel)
{
    const struct km_roofline *roofline = kernel->roofline;
    if (!roofline)
        return "not measured";
    const struct km_figure flops = roofline->work.all_flops;
    if (!(flops.value > 0))
        return flops.value == 0 && flops.side == KM_EXACT ? "no FLOPs" : "FLOPs not counted";
    return km_is_drawable(flops.value / roofline->work.seconds) ? "no bytes counted" : "not timed";
}

static bool has_obstacle(const struct km_result *kernel, const void *obstacle)
{
    return obstacle_of(kernel) == obstacle;
}

/* Names the members of a cast under each of their obstacles. */
static void note_omitted(struct km_sheet *sheet, struct cast *cast)
{
    while (cast->count) {
        const char *obstacle = obstacle_of(cast->members->kernel);
        const struct cast alike = cast_take(sheet, cast, has_obstacle, obstacle);
        struct km_name_list names = {0};
        for (size_t i = 0; i < alike.count; i++)
            km_name_list_add(sheet, &names, alike.members[i].kernel->label);
        km_layout_omitted(sheet, obstacle, &names);
    }
}

/* Why these kernels have a chart of their own. */
static const char *reasons(struct km_sheet *sheet, const struct chart_choices *choices,
                           const struct cast *cast)
{
    const char *text = "";
    for (size_t i = 0; i < cast->count && !choices->instructions; i++)
        if (!strstr(text, obstacle_of(cast->members[i].kernel)))
            text = km_sheet_join(sheet, text, ", or ", obstacle_of(cast->members[i].kernel));
    return text;
}

static double share_with_instructions(const struct chart_choices *choices, const struct cast *cast)
{
    double share = 0;
    for (size_t i = 0; i < cast->count; i++)
        share += has_instructions(cast->members[i].kernel, choices) ? cast->members[i].share : 0;
    return share;
}

static void note_cut(struct km_sheet *sheet, const struct cast *cast, size_t kept)
{
    const size_t cut = cast->count - kept;
    double share = 0;
    for (size_t i = kept; i < cast->count; i++)
        share += cast->members[i].share;
    if (cut && (cast->several_wholes || cast->analysis->profile->incomplete))
        km_layout_note(sheet, "Left out: %zu shorter %s%s.", cut, cast->noun,
                       km_plural((double)cut));
    else if (cut)
        km_layout_note(sheet, "Left out: %zu shorter %s%s, %s of the time.", cut, cast->noun,
                       km_plural((double)cut), KM_PERCENT(share));
}

static void part_charts(struct km_sheet *sheet, bool another_follows)
{
    if (another_follows && sheet->panel_count)
        sheet->height += sheet->style.line;
}

static bool has_bare_gpu(const struct km_analysis *analysis)
{
    return analysis->device_count > analysis->profile->device_count;
}

/* If no kernel can be drawn, the times of `view` are, unless it is NULL. */
static void draw_cast(struct km_sheet *sheet, const struct chart_choices *choices,
                      const struct cast *all, const struct km_view *view)
{
    struct cast rest = *all;
    if (choices->top && rest.count > (size_t)choices->top)
        rest.count = (size_t)choices->top;
    const size_t kept = rest.count;
    struct cast instructions = {0};
    if (choices->instructions)
        instructions = cast_take(sheet, &rest, has_instructions, choices);
    struct cast flops = {0};
    if (!instructions.count)
        flops = cast_take(sheet, &rest, has_flops, choices);
    if (!choices->instructions &&
        (!flops.count || share_with_instructions(choices, &rest) >= SHARE_FOR_SECOND_ROOFLINE))
        instructions = cast_take(sheet, &rest, has_instructions, choices);
    const struct cast bandwidths = cast_take(sheet, &rest, has_bandwidth, NULL);

    /* The ranges that the user chose are those of the first roofline. */
    struct chart_choices second = *choices;
    second.x_range[1] = second.y_range[1] = 0;
    if (flops.count || instructions.count + bandwidths.count == 0 ||
        (!instructions.count && has_bare_gpu(all->analysis)))
        draw_flop_roofline(sheet, choices->instructions ? &second : choices, &flops);
    part_charts(sheet, instructions.count);
    if (instructions.count)
        draw_instruction_roofline(sheet, choices->instructions ? choices : &second, &instructions,
                                  reasons(sheet, choices, &instructions));
    part_charts(sheet, bandwidths.count);
    if (bandwidths.count)
        draw_bandwidths(sheet, choices, &bandwidths, reasons(sheet, choices, &bandwidths));
    if (rest.count == kept && view && view->seconds > 0) {
        km_layout_note(sheet,
                       "No kernel has a place under these roofs (%s), so their times follow.",
                       obstacle_of(rest.members->kernel));
        part_charts(sheet, true);
        draw_times(sheet, choices, view);
        return;
    }
    if (choices->instructions && instructions.count < kept)
        km_layout_note(sheet, "%zu kernel%s the counters of the instruction roofline.",
                       kept - instructions.count,
                       kept - instructions.count == 1 ? " lacks" : "s lack");
    if (!choices->instructions || !instructions.count)
        note_omitted(sheet, &rest);
    note_cut(sheet, all, kept);
    cast_note_gaps(sheet, all);
}

void draw_roofline(struct km_sheet *sheet, const struct chart_choices *choices, const void *subject)
{
    const struct cast cast = choices->series && series_length(subject) <= SERIES_MOST_RUNS
                                 ? series_of(sheet, subject)
                                 : cast_of(sheet, subject, true);
    draw_cast(sheet, choices, &cast, subject);
}

bool chart_roofline(const struct chart_options *options, const struct km_view *view,
                    struct km_error *error)
{
    if (options->choices.series && series_length(view) > SERIES_MOST_RUNS)
        return km_fail(error,
                       "a series has at most %d steps, and this one would have %zu; give fewer "
                       "files, or pick the kernels to join",
                       SERIES_MOST_RUNS, series_length(view));
    return chart_write(options, draw_roofline, view, error);
}

void draw_moves(struct km_sheet *sheet, const struct chart_choices *choices, const void *subject)
{
    const struct chart_moves *moves = subject;
    const struct cast cast =
        series_of_pairs(sheet, moves->analysis, moves->pairs, moves->count, moves->names);
    draw_cast(sheet, choices, &cast, NULL);
}

bool chart_changes(const struct chart_options *options, const struct km_view *base,
                   const struct km_view *new, const struct km_pair *pairs, size_t pair_count,
                   struct km_error *error)
{
    const char *const names[] = {km_run_rename(base->analysis, 0), km_run_rename(new->analysis, 0)};
    const struct chart_moves moves = {
        new->analysis,
        pairs,
        pair_count,
        {names[0] ? names[0] : "before", names[1] ? names[1] : "after"}};
    return chart_write(options, draw_moves, &moves, error);
}
