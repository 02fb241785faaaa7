/* What every kind of roofline does with kernels: a panel for each GPU, and a point for each kernel.
 */
#pragma once

#include "plots/roofline/plot.h"
#include "views/chart/cast.h"
#include "views/chart/chart.h"

/* Clocks within this factor count as one. */
#define LIKE_CLOCKS 1.03

/* Where a kernel lies on one kind of roofline. */
struct roof_place {
    unsigned levels; /* bit `1 << level` for each at which to draw it; 0 if it has no place */
    bool outwards;   /* L1 leads, and not DRAM, where there is room for only one level */
    double intensity[KM_LEVELS], rate;
    const char *doubt;    /* "lower bound" or "predicted", which makes it hollow; else NULL */
    const char *units[2]; /* of the intensity and the rate: "FLOP/B" and "FLOP/s" */
};

typedef struct roof_place place_finder(const struct km_result *kernel, unsigned wanted_levels);

/* A GPU of the chart. */
struct board {
    const struct km_device *gpu;
    size_t panel;
    unsigned levels;              /* at which its kernels are drawn */
    double lowest_hz, highest_hz; /* of those kernels, or NaN */
    bool datasheet;               /* it has a roof at the datasheet's clock */
};

struct scene {
    struct km_sheet *sheet;
    const struct chart_choices *choices;
    const struct cast *cast; /* a point for each member, in its order */
    place_finder *place_of;
    struct km_roof_plot plot;
    bool last_roofs;    /* the main roofs of a series on one GPU are those of its last run */
    bool second_panels; /* each board has another after its own, for the caller to fill */
    struct board *boards;
    size_t board_count;
    const char *doubts; /* all that a hollow marker means on this chart */
    bool overlaid;      /* the boards share one panel */
};

/* Adds the boards and the points. With `bare_gpus`, a GPU that ran nothing gets a board too. */
void scene_build(struct scene *scene, bool bare_gpus);

struct board *scene_board(const struct scene *scene, const struct km_result *kernel);

/* The member's kernel in that run, if it has a place; else NULL. */
const struct km_result *scene_step(const struct scene *scene, size_t member, size_t run);

/* Adds a main roof, or with `dash` a second opinion, in the look of its board. */
void scene_add_roof(struct scene *scene, const struct board *board, size_t panel,
                    struct km_roof roof, enum km_dash dash);

/* "DRAM, L2 and L1". */
const char *scene_levels_text(struct km_sheet *sheet, unsigned levels);

/* Puts the clocks before each panel's details, and draws. `kind` begins the caption: "Roofline". */
void scene_draw(struct scene *scene, const char *kind);
