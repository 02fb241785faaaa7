#include "views/chart/instructions.h"

#include "model/device.h"
#include "model/roofline/instructions.h"
#include "support/units.h"

static const struct km_pen WALL = {0x8c8c8c, 1.4, KM_DASHED};

static const struct {
    const char *title, *roof;
    enum km_marker marker;
} spaces[KM_MEMORY_SPACES] = {{"global", "L1", KM_TRIANGLE}, {"shared", "Shared", KM_WEDGE}};

struct roof_place instruction_place(const struct km_result *kernel, unsigned wanted_levels)
{
    struct km_instructions counted;
    if (!km_instructions_of(kernel, &counted) || !km_is_drawable(counted.thread_per_second))
        return (struct roof_place){0};
    struct roof_place place = {.outwards = true,
                               .rate = counted.thread_per_second,
                               .units = {"instructions per transaction", "IPS"}};
    for (int level = 0; level < KM_LEVELS; level++) {
        place.intensity[level] = counted.intensity[level];
        place.levels |= km_is_drawable(place.intensity[level]) ? 1U << level : 0;
    }
    place.levels &= wanted_levels ? wanted_levels : ~0U;
    return place;
}

static void add_guide(struct scene *scene, size_t index, struct km_guide guide)
{
    struct km_roof_panel *panel = &scene->plot.panels[index];
    *KM_APPEND(panel->guides, panel->guide_count) = guide;
}

/* The gap between this line and the point is the threads that were idle or predicated off. */
static void add_issue_line(struct scene *scene, const struct km_point *point,
                           const struct km_instructions *counted)
{
    if (counted->warp_per_second < 1.1 * counted->thread_per_second)
        return;
    struct km_guide line = {{INFINITY, counted->warp_per_second},
                            {0, counted->warp_per_second},
                            {point->colour, 1.6, KM_DASHED}};
    for (size_t i = 0; i < point->spot_count && !point->spots[i].aside; i++) {
        line.from.x = fmin(line.from.x, point->spots[i].values.x / 1.6);
        line.to.x = fmax(line.to.x, point->spots[i].values.x * 1.6);
    }
    add_guide(scene, point->spots->panel, line);
    km_legend_add(
        &scene->plot.legend,
        (struct km_swatch){"with idle threads", KM_SWATCH_LINE, {KM_MUTED, 1.6, KM_DASHED}});
}

/* A dotted line to a short wall: where these very accesses would lie with no waste. */
static void add_ideal(struct scene *scene, size_t panel, unsigned colour,
                      const struct km_accesses *accesses)
{
    const struct km_xy ideal = {accesses->ideal, accesses->per_second};
    if (!(ideal.x > 1.2 * accesses->intensity))
        return;
    add_guide(scene, panel,
              (struct km_guide){ideal, {accesses->intensity, ideal.y}, {colour, 1.6, KM_DOTTED}});
    add_guide(
        scene, panel,
        (struct km_guide){{ideal.x, ideal.y / 1.25}, {ideal.x, ideal.y * 1.25}, {colour, 2.4}});
    km_legend_add(&scene->plot.legend, (struct km_swatch){"to its own wall, with no waste",
                                                          KM_SWATCH_LINE,
                                                          {KM_MUTED, 1.6, KM_DOTTED}});
}

/* The loads and stores of one space, in each run. Returns whether there were any. */
static bool add_accesses(struct scene *scene, size_t member, enum km_memory_space space)
{
    const struct cast *cast = scene->cast;
    struct km_point *point = &scene->plot.points[member];
    const size_t first = point->spot_count;
    for (size_t run = cast->run_count; run-- > 0;) {
        const struct km_result *kernel = scene_step(scene, member, run);
        struct km_instructions counted;
        const struct km_accesses *accesses = &counted.accesses[space];
        if (!kernel || !km_instructions_of(kernel, &counted) ||
            !km_is_drawable(accesses->intensity))
            continue;
        const bool earlier = point->spot_count > first;
        const struct km_spot spot = {
            point->spots->panel + 1,
            {accesses->intensity, accesses->per_second},
            spaces[space].marker,
            earlier ? KM_ARROW : KM_NO_LINK,
            point->spot_count - 1,
            .pale = earlier,
            .aside = earlier,
            .note = km_sheet_text(scene->sheet, "%s %s loads and stores per transaction",
                                  km_show(accesses->intensity, KM_UNIT_NUMBER).text,
                                  spaces[space].title),
            .subject = kernel};
        *KM_APPEND(point->spots, point->spot_count) = spot;
        if (!earlier && member < scene->plot.named)
            add_ideal(scene, spot.panel, point->colour, accesses);
    }
    /* One name serves both spaces. */
    const size_t last = first - 1;
    if (point->spot_count > first && point->spots[last].panel != point->spots->panel &&
        !cast->runs) {
        point->spots[first].link = KM_THIN_LINK;
        point->spots[first].to = last;
    }
    if (point->spot_count > first)
        km_legend_add(&scene->plot.legend,
                      (struct km_swatch){
                          spaces[space].title, KM_SWATCH_MARK, {KM_MUTED}, spaces[space].marker});
    return point->spot_count > first;
}

static void add_walls(struct scene *scene, size_t panel, const bool drawn[KM_MEMORY_SPACES])
{
    static const struct {
        enum km_memory_space space;
        double intensity;
        const char *text;
    } walls[] = {{KM_GLOBAL_SPACE, 1.0 / 32, "scattered"},
                 {KM_GLOBAL_SPACE, 1.0 / 4, "unit stride"},
                 {KM_GLOBAL_SPACE, 1, "broadcast"},
                 {KM_SHARED_SPACE, 1.0 / 32, "32-way conflict"},
                 {KM_SHARED_SPACE, 1, "no conflict"}};
    scene->plot.panels[panel].name = "Loads and stores alone";
    for (size_t i = 0; i < KM_COUNT(walls); i++)
        if (drawn[walls[i].space])
            add_guide(scene, panel,
                      (struct km_guide){{walls[i].intensity, 0},
                                        {walls[i].intensity, INFINITY},
                                        WALL,
                                        walls[i].text,
                                        walls[i].space});
}

static void add_notes(struct km_sheet *sheet, const bool drawn[KM_MEMORY_SPACES])
{
    km_layout_note(
        sheet,
        "GIPS and GTXN/s are billions of instructions and of 32-byte transactions per second.");
    if (drawn[KM_GLOBAL_SPACE])
        km_layout_note(sheet, "Global walls: 1/32 for scattered accesses, 1/4 for floats in a row, "
                              "1 for a broadcast.");
    if (drawn[KM_SHARED_SPACE])
        km_layout_note(sheet, "Shared walls, per transaction of 128 bytes: 1/32 for the worst bank "
                              "conflicts, 1 for none.");
}

static void add_roof(struct scene *scene, const struct board *board, size_t panel, const char *name,
                     double value, bool slope)
{
    const char *amount =
        km_sheet_text(scene->sheet, "%s %s", km_show(value / 1e9, KM_UNIT_NUMBER).text,
                      slope ? "GTXN/s" : "GIPS");
    scene_add_roof(
        scene, board, panel,
        (struct km_roof){name, amount, "measured clock", .value = value, slope, .main = true},
        KM_SOLID);
}

static void raise_roof(double *roof, double value)
{
    *roof = value > LIKE_CLOCKS * *roof ? value : *roof;
}

static void add_roofs(struct scene *scene, const struct board *board,
                      const bool drawn[KM_MEMORY_SPACES])
{
    struct km_instructions highest = {0};
    for (size_t i = 0; i < scene->cast->count; i++)
        for (size_t run = 0; run < scene->cast->run_count; run++) {
            const struct km_result *kernel = scene_step(scene, i, run);
            struct km_instructions counted;
            if (!kernel || scene_board(scene, kernel) != board ||
                !km_instructions_of(kernel, &counted))
                continue;
            raise_roof(&highest.peak_per_second, counted.peak_per_second);
            for (int level = 0; level < KM_LEVELS; level++)
                raise_roof(&highest.roof[level], counted.roof[level]);
            for (int space = 0; space < KM_MEMORY_SPACES; space++)
                raise_roof(&highest.accesses[space].roof, counted.accesses[space].roof);
        }
    for (size_t i = 0; i <= scene->second_panels; i++)
        add_roof(scene, board, board->panel + i, "Peak", highest.peak_per_second, false);
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (board->levels & 1U << level)
            add_roof(scene, board, board->panel, km_level_title(level), highest.roof[level], true);
    for (int space = 0; space < KM_MEMORY_SPACES; space++)
        if (drawn[space])
            add_roof(scene, board, board->panel + 1, spaces[space].roof,
                     highest.accesses[space].roof, true);
}

static bool has_accesses(const struct cast *cast)
{
    struct km_instructions counted;
    for (size_t i = 0; i < cast->count; i++)
        if (km_instructions_of(cast->members[i].kernel, &counted) &&
            (counted.accesses[KM_GLOBAL_SPACE].intensity > 0 ||
             counted.accesses[KM_SHARED_SPACE].intensity > 0))
            return true;
    return false;
}

void draw_instruction_roofline(struct km_sheet *sheet, const struct chart_choices *choices,
                               const struct cast *cast, const char *reason)
{
    struct scene scene = {sheet,
                          choices,
                          cast,
                          instruction_place,
                          {.x_titles = {"Intensity (warp instructions per transaction)",
                                        "Instructions per transaction"},
                           .y_titles = {"Warp instructions (GIPS)"}}};
    /* A long series needs the markers of the two spaces for itself. */
    scene.second_panels = (choices->instructions || sheet->style.columns > 1) &&
                          cast->run_count <= KM_TRIANGLE && has_accesses(cast);
    scene_build(&scene, false);
    bool drawn[KM_MEMORY_SPACES] = {false};
    for (size_t i = 0; i < cast->count; i++) {
        struct km_instructions counted;
        if (i < scene.plot.named && km_instructions_of(cast->members[i].kernel, &counted))
            add_issue_line(&scene, &scene.plot.points[i], &counted);
        for (enum km_memory_space space = 0; space < KM_MEMORY_SPACES && scene.second_panels;
             space++)
            drawn[space] |= add_accesses(&scene, i, space);
    }
    for (const struct board *board = scene.boards; board < scene.boards + scene.board_count;
         board++) {
        add_roofs(&scene, board, drawn);
        scene.plot.panels[board->panel].details = km_sheet_join(
            sheet, reason, "; ",
            __builtin_popcount(board->levels) > 1 ? "" : scene_levels_text(sheet, board->levels));
        if (scene.second_panels && (!scene.overlaid || board == scene.boards))
            add_walls(&scene, board->panel + 1, drawn);
    }
    scene_draw(&scene, "Instruction roofline");
    add_notes(sheet, drawn);
}
