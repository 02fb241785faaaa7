/* From a function that fills a sheet to the chart files that the user asked for. */
#pragma once

#include <stdio.h>

#include "plots/sheet.h"
#include "support/texts.h"

enum chart_markers { MARKERS_BY_STYLE, MARKERS_EQUAL, MARKERS_BY_TIME };

/* Zero leaves the choice to the chart. */
struct chart_choices {
    int top;                     /* draw only this many kernels, and name as many as can be */
    unsigned levels, precisions; /* bit `1 << level`, and `1 << precision` */
    double x_range[2], y_range[2];
    int markers;
    bool instructions; /* the instruction roofline, not that of FLOPs */
    bool series;       /* the runs are versions of one program, in order */
    bool overlay;      /* GPUs share one panel */
    bool shade, launch_ceilings, hide_datasheet;
};

struct chart_options {
    struct texts files;
    bool keep_existing; /* the names are kmodel's own choice, so they replace nothing */
    int style;          /* an index into km_style_names */
    bool greyscale;
    const char *title;
    struct chart_choices choices;
    FILE *words; /* where a chart in characters and a caption are printed */
};

typedef void chart_drawer(struct km_sheet *sheet, const struct chart_choices *choices,
                          const void *subject);

/* Draws the subject into each file, if there is any. */
bool chart_write(const struct chart_options *options, chart_drawer *draw, const void *subject,
                 struct km_error *error);

/* Says what the figure shows. Only a caption has this sentence. */
void chart_describe(struct km_sheet *sheet, const char *sentence);
