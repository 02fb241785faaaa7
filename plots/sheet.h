/*
 * A sheet is a chart that has been laid out: panels, and the lines, markers and text on them. Every
 * place is in points from the top left corner of the page. It is filled from the top down.
 */
#pragma once

#include "plots/axis.h"
#include "plots/geometry.h"
#include "support/memory.h"

struct km_panel {
    struct km_box box;
    struct km_axis x, y;
};

/* In place of a panel's index, for what lies outside the panels. */
enum { KM_PAGE = -1 };

enum km_dash { KM_SOLID, KM_DASHED, KM_DOTTED, KM_DASH_DOT };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): initialisers go by this order */
struct km_pen {
    unsigned colour;
    double weight; /* in the style's strokes */
    enum km_dash dash;
};

struct km_line {
    int panel;
    struct km_xy from, to;
    struct km_pen pen;
    bool arrow;
    bool front;       /* over markers and tiles */
    bool minor;       /* one of a crowd: thin, solid and faint, whatever its pen */
    const char *note; /* a comment for the script; may be NULL */
};

/* A line through several points or, with `filled`, the area inside them, behind all else. */
struct km_path {
    int panel;
    const struct km_xy *points;
    size_t count;
    struct km_pen pen;
    bool filled;
};

struct km_tile {
    int panel;
    struct km_box box;
    unsigned colour;
    char glyph; /* what fills it in a terminal, or 0 for nothing */
};

enum km_marker { KM_CIRCLE, KM_SQUARE, KM_DIAMOND, KM_TRIANGLE, KM_WEDGE, KM_PENTAGON, KM_MARKERS };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): initialisers go by this order */
struct km_mark {
    int panel;
    struct km_xy at;
    enum km_marker marker;
    double radius; /* of the circle of equal area */
    unsigned colour;
    bool hollow;
    bool minor;          /* small, and with no white rim */
    const char *note;    /* a comment for the script; may be NULL */
    const void *subject; /* what it stands for; may be NULL */
};

enum km_align { KM_LEFT, KM_CENTRE, KM_RIGHT };

struct km_lettering {
    int panel;
    const char *text; /* clean; see km_text_clean() */
    struct km_xy at;  /* halfway up the line */
    enum km_align align;
    unsigned colour;
    double degrees; /* anticlockwise */
    bool bold;
};

struct km_sheet {
    struct km_style style;
    double height;       /* of all that is on it so far */
    double indent;       /* where legends and notes begin */
    const char *caption; /* in a paper's style, the notes that were kept off the page */
    struct km_panel *panels;
    struct km_line *lines;
    struct km_path *paths;
    struct km_tile *tiles;
    struct km_mark *marks;
    struct km_lettering *labels;
    size_t panel_count, line_count, path_count, tile_count, mark_count, label_count;
    struct km_arena arena; /* for text and points; what an item points to is not copied */
};

/* `title` may be NULL, and need not be clean. */
void km_sheet_init(struct km_sheet *sheet, const struct km_style *style, const char *title);
void km_sheet_free(struct km_sheet *sheet);

/* Takes off all that was added since `earlier` was copied from the sheet. */
void km_sheet_rewind(struct km_sheet *sheet, const struct km_sheet *earlier);

/* The blank border of the page, and the size of the whole page, in whole points. */
double km_sheet_margin(const struct km_sheet *sheet);
struct km_xy km_sheet_size(const struct km_sheet *sheet);

/* Clean text that lives as long as the sheet. */
KM_PRINTF(2) const char *km_sheet_text(struct km_sheet *sheet, const char *format, ...);

/* The two texts, with `between` if neither is empty. */
const char *km_sheet_join(struct km_sheet *sheet, const char *text, const char *between,
                          const char *more);

void km_sheet_line(struct km_sheet *sheet, struct km_line line);
void km_sheet_path(struct km_sheet *sheet, struct km_path path); /* copies the points */
void km_sheet_tile(struct km_sheet *sheet, struct km_tile tile);
void km_sheet_mark(struct km_sheet *sheet, struct km_mark mark);
void km_sheet_label(struct km_sheet *sheet, struct km_lettering label);

/* Adds the part inside its panel of a line between two pairs of values, and leaves that in `line`.
 */
bool km_sheet_segment(struct km_sheet *sheet, struct km_line *line);

/* Sets text in lines from the top of `room`, within its sides. Returns the bottom of the last. */
double km_sheet_paragraph(struct km_sheet *sheet, struct km_lettering label, struct km_box room);

/* The place of a pair of values. */
struct km_xy km_panel_place(const struct km_panel *panel, double x, double y);

bool km_panel_holds(const struct km_panel *panel, struct km_xy at);

/* How far a marker, with its rim, reaches from its centre. */
double km_mark_reach(const struct km_style *style, const struct km_mark *mark);
