/* The blocks of a page. Each goes below what the sheet already has. */
#pragma once

#include "plots/sheet.h"

struct km_frame {
    const char *name, *details; /* above the panel; either may be NULL */
    struct km_axis x, y;
};

struct km_panel_row {
    const struct km_frame *frames; /* they share the y axis of the first */
    size_t count;
    size_t columns; /* at least `count` */
    double height;
    double left, right; /* further room beside the panels */
};

/* Adds a row of panels with their headings and axis titles. Returns the index of the first. */
int km_layout_row(struct km_sheet *sheet, const struct km_panel_row *row);

/* A heading for all the panels that follow. */
void km_layout_heading(struct km_sheet *sheet, const char *name, const char *details);

/* About how wide each of that many panels will be. */
double km_layout_panel_width(const struct km_sheet *sheet, size_t columns);

enum km_swatch_kind { KM_SWATCH_NONE, KM_SWATCH_MARK, KM_SWATCH_LINE, KM_SWATCH_TILE };

struct km_swatch {
    const char *text;
    enum km_swatch_kind kind;
    struct km_pen pen; /* its colour also serves a mark or a tile */
    enum km_marker marker;
    bool hollow, minor;
    bool marked; /* a line with the marker on it */
    char glyph;
};

struct km_legend {
    struct km_swatch swatches[40];
    size_t count;
};

/* A text is listed once, and a line joins the mark that has its text. */
void km_legend_add(struct km_legend *legend, struct km_swatch swatch);
void km_layout_legend(struct km_sheet *sheet, const struct km_legend *legend);

struct km_key_entry {
    const char *number, *name, *value;
    unsigned colour;
};

/* What the numbers on a chart stand for, in as many columns as fit. */
void km_layout_key(struct km_sheet *sheet, const struct km_key_entry *entries, size_t count);

/* A sentence under the chart or, in a paper's style, in its caption. */
KM_PRINTF(2) void km_layout_note(struct km_sheet *sheet, const char *format, ...);

/* The first few of some names, and how many there are. It starts zeroed. */
struct km_name_list {
    const char *text;
    size_t count;
};

void km_name_list_add(struct km_sheet *sheet, struct km_name_list *list, const char *name);

/* The note "Not drawn (REASON): a; b; and 3 more.", unless the list is empty. */
void km_layout_omitted(struct km_sheet *sheet, const char *reason, const struct km_name_list *list);
