/* What the parts of the roofline chart share. charts.h is the way in. */
#pragma once

#include "plots/charts.h"
#include "plots/place.h"

/* Clocks within this factor count as one. */
#define KM_LIKE_CLOCKS 1.03

/* A kernel that has a place on the chart. */
struct km_point {
    const struct km_result *kernel;
    const struct km_result *before; /* where its arrow starts; may be NULL */
    bool gone;                      /* it is from the earlier run alone */
    size_t board;
    unsigned levels; /* at which it is drawn */
    double share;    /* of the time of all kernels */
    double radius;
    const char *name; /* NULL for one of the crowd */
    unsigned colour;
    bool numbered;                 /* its name is in the key */
    size_t first_mark, mark_count; /* on the sheet */
    struct km_line ceiling;        /* of its launch, if that has a note */
};

enum km_roof_source { KM_ROOF_CLOCKED, KM_ROOF_DATASHEET, KM_ROOF_NAMED, KM_ROOF_EARLIER };

struct km_roof {
    const char *name; /* "FP32", "DRAM", or that of a named ceiling */
    bool memory;
    int of;       /* a level if `memory`, else a precision */
    double value; /* bytes/s or FLOP/s */
    enum km_roof_source source;
    bool main; /* not a second opinion on another roof */
    bool visible;
    bool labelled;
    struct km_line line;
};

/* One device's panel. */
struct km_board {
    const struct km_device *device;
    const struct km_device *earlier;             /* that of the earlier run; may be NULL */
    unsigned levels, precisions;                 /* whose roofs are wanted */
    unsigned unknown_levels, unknown_precisions; /* of those, the ones that nobody knows */
    enum km_precision precision;                 /* of the kernel with the most time */
    struct km_roof *roofs;
    size_t roof_count;
    double lowest_hz, highest_hz; /* of the kernels whose clocks were measured, or NaN */
    int panel;                    /* or KM_PAGE if it has nothing to show */
};

struct km_omission {
    const struct km_result *kernel;
    const char *reason;
    struct km_line slope; /* of its bandwidth, if that has a note */
};

struct km_roofline_chart {
    struct km_sheet *sheet;
    const struct km_chart_choices *choices;
    const struct km_view *view;
    struct km_board *boards;
    struct km_point *points; /* by falling time */
    struct km_omission *omissions;

    size_t board_count, point_count, omission_count;
    size_t cut_count; /* kernels beyond the top ones */
    double cut_share;
    double y_unit;                    /* FLOP/s */
    struct km_box stretch;            /* the decades added left and right to make room for labels */
    bool cramped_slope, cramped_flat; /* a main roof had no room for its label */
    bool compares, sized, has_paper, has_ceilings;
};

/* roofline_points.c */

void km_points_add(struct km_roofline_chart *chart, struct km_point point);
void km_points_name(struct km_roofline_chart *chart);

/* Widens the box, in FLOP/byte and FLOP/s with `top` the higher, to take in every point. */
void km_points_extent(const struct km_roofline_chart *chart, struct km_box *extent);
void km_points_draw(struct km_roofline_chart *chart, size_t board);
void km_points_label(struct km_roofline_chart *chart, size_t board, struct km_placer *placer);

/* Whether the kernel may have FLOPs, of which none were counted. */
bool km_point_lacks_flops(const struct km_result *kernel);

/* Whether the kernel may have done more than the chart shows. */
bool km_point_is_lower_bound(const struct km_result *kernel);

/* roofline_roofs.c */

void km_roofs_choose(struct km_roofline_chart *chart, size_t index);

/* The highest roof of that kind that the given one, or else a main one, runs into; or NaN. */
double km_roofs_highest(const struct km_board *board, bool memory, const struct km_roof *like);

/* The intensity from which a compute roof runs, or at which a memory roof ends; or NaN. */
double km_roof_corner(const struct km_board *board, const struct km_roof *roof);
const char *km_roof_label(struct km_roofline_chart *chart, const struct km_roof *roof);
struct km_pen km_roof_pen(enum km_roof_source source, bool solid);

/* roofline_lines.c */

/* Adds the part of a line between two pairs of values that is inside the panel, if there is one. */
bool km_lines_add(const struct km_roofline_chart *chart, struct km_line *line);
void km_lines_draw(struct km_roofline_chart *chart, struct km_board *board);
void km_lines_label(struct km_roofline_chart *chart, struct km_board *board,
                    struct km_placer *placer, bool main);
void km_lines_label_ridges(struct km_roofline_chart *chart, const struct km_board *board,
                           struct km_placer *placer);

/* roofline_slopes.c: a kernel whose FLOPs were not counted lies somewhere on a line. */

void km_slopes_draw(struct km_roofline_chart *chart, size_t board);
void km_slopes_label(struct km_roofline_chart *chart, size_t board, struct km_placer *placer);

/* roofline_caption.c */

/* The clock, precision and byte level of a board. */
const char *km_caption_details(struct km_roofline_chart *chart, size_t index);

/* The legend, the key and the notes. */
void km_caption_add(struct km_roofline_chart *chart);

/* A lighter form of a kernel's colour for its earlier self, and a darker one for its text. */
static inline unsigned km_pale(unsigned colour)
{
    return km_blend(colour, KM_PAPER, 0.58);
}

static inline unsigned km_deep(unsigned colour)
{
    return km_blend(colour, 0, 0.22);
}
