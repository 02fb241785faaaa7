/*
 * What a roofline shows, on two log axes: roofs, which are flat or rise in proportion to x, and
 * points under them. The caller fills this in, in base units, and draw.h draws it. All text is
 * clean.
 */
#pragma once

#include "plots/layout.h"

struct km_roof {
    const char *name, *amount; /* "FP32" and "8.14 TFLOP/s" */
    const char *origin;        /* what the legend calls its kind of line: "datasheet" */
    const char *ridge_unit;    /* of x, where a flat roof meets the leading slope */
    double value;              /* its height or, for a slope, y over x */
    bool slope;
    bool main;    /* not a second opinion on the roof of the same name */
    bool leading; /* ridges and shading are those of the highest such slope and flat roof */
    int family;   /* a roof meets only those of its own family, such as one machine's */
    struct km_pen pen;

    struct km_line line; /* these are filled in as it is drawn */
    bool visible, labelled;
};

/* Any other line, such as a wall. Its ends stop at the frame, so they may be 0 or INFINITY. */
struct km_guide {
    struct km_xy from, to;
    struct km_pen pen;
    const char *text; /* may be NULL */
    double text_at;   /* the share of the way along it */

    struct km_line line; /* filled in as it is drawn; its note is NULL if it was not */
};

/* The arrays are grown with KM_APPEND. */
struct km_roof_panel {
    const char *name, *details;
    struct km_roof *roofs;
    struct km_guide *guides;
    size_t roof_count, guide_count;

    int index; /* on the sheet */
};

enum km_spot_link { KM_NO_LINK, KM_THIN_LINK, KM_DOTTED_LINK, KM_ARROW };

/* One of the markers of a point. */
struct km_spot {
    size_t panel;
    struct km_xy values;
    enum km_marker marker;
    enum km_spot_link link; /* from this spot, */
    size_t to;              /* to the point's spot of this number */
    bool hollow, pale;
    bool aside;       /* the point's name does not stand by it */
    const char *tag;  /* written by it if there is room; may be NULL */
    const char *note; /* these two pass to its km_mark */
    const void *subject;

    size_t mark; /* on the sheet, or SIZE_MAX if it lies outside the axes */
};

struct km_point {
    const char *name;
    const char *text; /* follows the name in the key, where points are numbered */
    unsigned colour;
    double share;          /* of the whole */
    struct km_spot *spots; /* the first lies on top, and is the best place for the name */
    size_t spot_count;

    double radius; /* these are filled in as it is drawn */
    bool named, numbered;
};

struct km_roof_plot {
    const char *x_titles[2];       /* in full, and for a narrow panel */
    const char *y_titles[2];       /* in units of 10^9, and of 10^12; the second may be NULL */
    double x_range[2], y_range[2]; /* 0 to follow the data */
    const char *regions[2];        /* shades and names the two sides of the ridge, unless NULL */
    const char *noun, *whole;      /* "kernel" and "the time"; NULL if shares do not add up */
    const char *text_means;        /* a sentence on the points' `text` */
    const char *size_means;        /* makes a marker's area follow its share, unless NULL */
    size_t named;                  /* the first points; the others are a grey crowd */
    struct km_legend legend;       /* roofs and the crowd are added to it */
    struct km_roof_panel *panels;
    struct km_point *points;
    size_t panel_count, point_count;
};

/* Beyond these a figure is a slip of the keyboard, and no axis could hold it. */
static inline bool km_is_drawable(double value)
{
    return value > 1e-30 && value < 1e30;
}
