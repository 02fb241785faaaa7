#include "views/chart/scene.h"

#include <stdlib.h>
#include <string.h>

#include "model/device.h"
#include "plots/roofline/draw.h"
#include "support/text.h"
#include "support/units.h"

/* Boards */

static struct board *find_board(const struct scene *scene, const struct km_device *gpu)
{
    for (struct board *board = scene->boards; board < scene->boards + scene->board_count; board++)
        if (cast_same_gpu(scene->cast, board->gpu, gpu))
            return board;
    return NULL;
}

struct board *scene_board(const struct scene *scene, const struct km_result *kernel)
{
    return find_board(scene, kernel->gpu);
}

static void add_board(struct scene *scene, const struct km_device *gpu)
{
    if (!find_board(scene, gpu))
        *KM_APPEND(scene->boards, scene->board_count) =
            (struct board){gpu, .lowest_hz = NAN, .highest_hz = NAN};
}

const struct km_result *scene_step(const struct scene *scene, size_t member, size_t run)
{
    const struct km_result *step = scene->cast->members[member].steps[run];
    return step && scene->place_of(step, scene->choices->levels).levels ? step : NULL;
}

static void add_boards(struct scene *scene, bool bare_gpus)
{
    static const struct km_device unknown;
    const struct cast *cast = scene->cast;
    const struct km_analysis *analysis = cast->analysis;
    for (size_t run = 0; run < cast->run_count && cast->runs; run++)
        for (size_t i = 0; i < cast->count; i++)
            if (scene_step(scene, i, run))
                add_board(scene, cast->members[i].steps[run]->gpu);
    scene->overlaid = scene->board_count > 1; /* an arrow cannot leave its panel */
    for (const struct km_device *gpu = analysis->devices;
         gpu < analysis->devices + analysis->device_count; gpu++) {
        bool wanted = bare_gpus;
        for (size_t i = 0; i < analysis->count && wanted && cast->count; i++)
            wanted = analysis->results[i].gpu != gpu;
        for (size_t i = 0; i < cast->count && !wanted; i++)
            wanted = cast->members[i].kernel->gpu == gpu;
        if (wanted)
            add_board(scene, gpu);
    }
    if (!scene->board_count)
        add_board(scene, &unknown);
    scene->overlaid |= scene->choices->overlay && scene->board_count > 1;
    for (size_t i = 0; i < scene->board_count; i++) {
        const char *name = scene->overlaid ? "" : km_device_title(scene->boards[i].gpu);
        scene->boards[i].panel = scene->overlaid ? 0 : scene->plot.panel_count;
        for (int j = 0; j <= scene->second_panels && (i == 0 || !scene->overlaid); j++)
            *KM_APPEND(scene->plot.panels, scene->plot.panel_count) =
                (struct km_roof_panel){name, ""};
    }
}

/* Colours tell GPUs apart on a shared panel, unless they tell the kernels of a series apart. */
static bool has_gpu_colours(const struct scene *scene)
{
    return scene->overlaid && !scene->cast->runs;
}

void scene_add_roof(struct scene *scene, const struct board *board, size_t panel,
                    struct km_roof roof, enum km_dash dash)
{
    static const enum km_dash dashes[] = {KM_SOLID, KM_DASHED, KM_DASH_DOT, KM_DOTTED};
    struct km_roof_panel *place = &scene->plot.panels[panel];
    const size_t number = (size_t)(board - scene->boards);
    roof.pen = dash ? (struct km_pen){0x7a7a7a, dash == KM_DASHED ? 1.5 : 2, dash}
                    : (struct km_pen){KM_INK, 2.4};
    if (scene->overlaid) {
        roof.family = (int)number;
        roof.origin = km_device_title(board->gpu);
        roof.pen =
            (struct km_pen){has_gpu_colours(scene) ? km_hue(&scene->sheet->style, number) : KM_INK,
                            2.2, dashes[number % KM_COUNT(dashes)]};
    }
    if (roof.value > 0 && (roof.main || !scene->overlaid))
        *KM_APPEND(place->roofs, place->roof_count) = roof;
}

/* Points */

/* A marker's shape tells the run or the GPU if it must, and a kernel then has only one level. */
static bool has_run_markers(const struct scene *scene)
{
    return scene->cast->run_count > 2;
}

static bool has_gpu_markers(const struct scene *scene)
{
    return has_gpu_colours(scene) && __builtin_popcount(scene->choices->levels) <= 1;
}

static void hear_clock(struct board *board, const struct km_result *kernel)
{
    const double hz = kernel->roofline->work.sm_hz;
    board->lowest_hz = fmin(board->lowest_hz, hz);
    if (!(hz <= LIKE_CLOCKS * board->highest_hz))
        board->highest_hz = fmax(board->highest_hz, hz);
}

static struct km_spot spot_of(struct scene *scene, const struct km_result *kernel,
                              const struct roof_place *place, enum km_level level, size_t run)
{
    struct board *board = scene_board(scene, kernel);
    size_t marker = has_run_markers(scene) ? run : (size_t)level;
    if (has_gpu_markers(scene))
        marker = (size_t)(board - scene->boards);
    const bool tera = place->rate >= 1e12;
    board->levels |= 1U << level;
    if (!scene->last_roofs || scene->overlaid || run == scene->cast->run_count - 1)
        hear_clock(board, kernel);
    if (place->doubt && !strstr(scene->doubts, place->doubt))
        scene->doubts = km_sheet_join(scene->sheet, scene->doubts, " or ", place->doubt);
    return (struct km_spot){
        board->panel,
        {place->intensity[level], place->rate},
        (enum km_marker)(marker % KM_MARKERS),
        .hollow = place->doubt,
        .pale = scene->cast->run_count == 2 && run == 0,
        .note = km_sheet_text(scene->sheet, "%s%s%s %c%s at %s %s of %s",
                              place->doubt ? place->doubt : "", place->doubt ? ": " : "",
                              km_show(place->rate / (tera ? 1e12 : 1e9), KM_UNIT_NUMBER).text,
                              tera ? 'T' : 'G', place->units[1],
                              km_show(place->intensity[level], KM_UNIT_NUMBER).text,
                              place->units[0], km_level_title(level)),
        .subject = kernel};
}

/* The last run has a spot for each level. Each earlier one has one, with an arrow to the next. */
static void add_spots(struct scene *scene, struct km_point *point, size_t member, bool tagged)
{
    const struct cast *cast = scene->cast;
    unsigned wanted = scene->choices->levels;
    size_t next = 0;
    for (size_t run = cast->run_count; run-- > 0;) {
        const struct km_result *kernel = cast->members[member].steps[run];
        struct roof_place place = kernel ? scene->place_of(kernel, wanted) : (struct roof_place){0};
        const bool earlier = point->spot_count > 0;
        const bool single = earlier || has_run_markers(scene) || has_gpu_markers(scene);
        const size_t first = point->spot_count;
        for (int i = 0; i < KM_LEVELS && !(single && point->spot_count > first); i++) {
            const enum km_level level = (enum km_level)(place.outwards ? KM_LEVELS - 1 - i : i);
            if (!(place.levels & 1U << level))
                continue;
            struct km_spot spot = spot_of(scene, kernel, &place, level, run);
            spot.link = point->spot_count ? KM_THIN_LINK : KM_NO_LINK;
            spot.link = earlier ? KM_ARROW : spot.link;
            spot.to = earlier ? next : point->spot_count - 1;
            spot.aside = earlier;
            spot.tag = tagged && point->spot_count == first ? cast->runs[run] : NULL;
            wanted = point->spot_count ? wanted : 1U << level;
            *KM_APPEND(point->spots, point->spot_count) = spot;
        }
        next = place.levels ? first : next;
    }
}

/* Launches of one function share a colour. */
static unsigned colour_of(const struct scene *scene, size_t member, size_t *hues_used)
{
    const struct km_result *kernel = scene->cast->members[member].kernel;
    if (has_gpu_colours(scene))
        return km_hue(&scene->sheet->style, (size_t)(scene_board(scene, kernel) - scene->boards));
    for (size_t i = 0; i < member; i++)
        if (km_text_equal(scene->cast->members[i].kernel->label, kernel->label))
            return scene->plot.points[i].colour;
    return km_hue(&scene->sheet->style, (*hues_used)++);
}

static void add_points(struct scene *scene)
{
    struct km_sheet *sheet = scene->sheet;
    const struct cast *cast = scene->cast;
    struct km_roof_plot *plot = &scene->plot;
    plot->named = cast_named(cast, scene->choices->top, sheet->style.names);
    const char **names =
        cast_names(sheet, cast, plot->named, scene->overlaid && !has_gpu_markers(scene));
    size_t hues_used = 0;
    for (size_t i = 0; i < cast->count; i++) {
        const struct cast_member *member = &cast->members[i];
        struct km_point *point = KM_APPEND(plot->points, plot->point_count);
        *point = (struct km_point){member->kernel->label, "", .share = member->share};
        add_spots(scene, point, i,
                  scene->choices->series && cast->runs && (i == 0 || cast->count <= 3));
        if (i >= plot->named)
            continue;
        point->name = member->steps[cast->run_count - 1]
                          ? names[i]
                          : km_sheet_text(sheet, "%s (gone)", names[i]);
        if (cast->kernels_are_runs) /* its tags name them */
            point->name = "";
        point->colour = colour_of(scene, i, &hues_used);
        if (!cast->runs && member->share < 1 && !cast->analysis->profile->incomplete)
            point->text = cast_share_text(sheet, member->share);
    }
}

static void add_mark_swatch(struct scene *scene, const char *text, size_t marker, unsigned colour)
{
    km_legend_add(
        &scene->plot.legend,
        (struct km_swatch){text, KM_SWATCH_MARK, {colour}, (enum km_marker)(marker % KM_MARKERS)});
}

static void add_legend(struct scene *scene)
{
    const struct cast *cast = scene->cast;
    unsigned levels = 0;
    for (size_t i = 0; i < scene->board_count; i++) {
        levels |= scene->boards[i].levels;
        if (has_gpu_markers(scene) && scene->boards[i].levels)
            add_mark_swatch(scene, km_device_title(scene->boards[i].gpu), i,
                            km_hue(&scene->sheet->style, i));
    }
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (levels & 1U << level && levels != 1U << level && !has_run_markers(scene) &&
            !has_gpu_markers(scene))
            add_mark_swatch(scene, km_level_title(level), level, KM_MUTED);
    for (size_t run = 0; run < cast->run_count && cast->runs && cast->count; run++)
        add_mark_swatch(scene, cast->runs[run], has_run_markers(scene) ? run : 0,
                        has_run_markers(scene) || run ? KM_MUTED : km_pale(KM_MUTED));
    if (*scene->doubts)
        km_legend_add(
            &scene->plot.legend,
            (struct km_swatch){scene->doubts, KM_SWATCH_MARK, {KM_MUTED}, .hollow = true});
}

void scene_build(struct scene *scene, bool bare_gpus)
{
    const struct chart_choices *choices = scene->choices;
    const struct cast *cast = scene->cast;
    struct km_roof_plot *plot = &scene->plot;
    const bool sized = choices->markers ? choices->markers == MARKERS_BY_TIME
                                        : !scene->sheet->style.paper && !cast->runs;
    scene->doubts = "";
    plot->noun = cast->noun;
    plot->whole = cast->several_wholes || cast->analysis->profile->incomplete ? NULL : "the time";
    plot->text_means = cast_share_meaning(cast);
    if (sized)
        plot->size_means = cast->several_wholes ? "Marker area: share of its run's time"
                                                : "Marker area: share of time";
    for (int i = 0; i < 2; i++) {
        plot->x_range[i] = choices->x_range[i];
        plot->y_range[i] = choices->y_range[i];
    }
    add_boards(scene, bare_gpus);
    add_points(scene);
    add_legend(scene);
}

/* Words */

const char *scene_levels_text(struct km_sheet *sheet, unsigned levels)
{
    const char *list = "";
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (levels & 1U << level)
            list = km_sheet_join(sheet, list, levels >> (level + 1) ? ", " : " and ",
                                 km_level_title(level));
    return list;
}

static const char *clock_text(struct km_sheet *sheet, const struct board *board)
{
    const struct km_shown highest = km_show(board->highest_hz, KM_UNIT_HERTZ);
    if (board->highest_hz > LIKE_CLOCKS * board->lowest_hz)
        return km_sheet_text(sheet, "%.0f to %s (roofs at the highest)", board->lowest_hz / 1e6,
                             highest.text);
    if (board->highest_hz > 0)
        return km_sheet_text(sheet, "%s", highest.text);
    if (board->datasheet && board->gpu->sm_hz > 0)
        return km_sheet_text(sheet, "datasheet %s", km_show(board->gpu->sm_hz, KM_UNIT_HERTZ).text);
    return "";
}

static void note_missing_steps(const struct scene *scene)
{
    const struct cast *cast = scene->cast;
    struct km_name_list names = {0};
    for (size_t i = 0; i < cast->count && cast->runs; i++)
        for (size_t run = 0; run < cast->run_count; run++)
            if (cast->members[i].steps[run] && !scene_step(scene, i, run))
                km_name_list_add(
                    scene->sheet, &names,
                    km_sheet_join(scene->sheet,
                                  cast->kernels_are_runs ? "" : cast->members[i].steps[run]->label,
                                  ", ", cast->runs[run]));
    km_layout_omitted(scene->sheet, "no such work was counted", &names);
}

void scene_draw(struct scene *scene, const char *kind)
{
    struct km_sheet *sheet = scene->sheet;
    const struct cast *cast = scene->cast;
    const char *gpus = "";
    for (size_t i = 0; i < scene->board_count; i++) {
        struct km_roof_panel *panel = &scene->plot.panels[scene->boards[i].panel];
        const char *clock = clock_text(sheet, &scene->boards[i]);
        const char *gpu = km_device_title(scene->boards[i].gpu);
        if (!scene->overlaid)
            panel->details = km_sheet_join(sheet, clock, "; ", panel->details);
        gpus = km_sheet_join(sheet, gpus, i + 1 < scene->board_count ? ", the " : " and the ",
                             km_sheet_join(sheet, gpu,
                                           km_text_starts(clock, "datasheet") ? " at its " : " at ",
                                           clock));
    }
    const char *sentence = km_sheet_text(sheet, "%s of the %s.", kind, gpus);
    chart_describe(sheet, sentence);
    if (cast->runs && cast->count)
        chart_describe(sheet, km_sheet_text(sheet, "Arrows lead from %s to %s.", *cast->runs,
                                            cast->runs[cast->run_count - 1]));
    km_roof_plot_draw(sheet, &scene->plot);
    if (scene->overlaid && !sheet->style.paper) /* its heading has no room for the clocks */
        km_layout_note(sheet, "%s", sentence);
    note_missing_steps(scene);
    free(scene->boards);
}
