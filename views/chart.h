/* --plot: from a command's results to chart files. Each function does nothing without a file. */
#pragma once

#include "analysis/view.h"
#include "plots/charts.h"
#include "support/texts.h"

struct chart_options {
    struct texts files;
    bool keep_existing; /* the names are kmodel's own choice, so they replace nothing */
    int style;          /* an index into km_style_names */
    bool greyscale;
    const char *title;
    struct km_chart_choices choices;
};

/* The roofs of every device of the view's profile, and the view's kernels, if any, under them. */
bool chart_roofline(const struct chart_options *options, const struct km_view *view,
                    struct km_error *error);

/* Time per kernel. */
bool chart_times(const struct chart_options *options, const struct km_view *view,
                 struct km_error *error);

/* One launch: the three occupancy curves. Several: theoretical, expected and achieved of each. */
bool chart_occupancy(const struct chart_options *options, const struct km_view *view,
                     struct km_error *error);

/* A curve for a sweep over one axis, a heat map for two. `block` gives the other axes. */
bool chart_sweep(const struct chart_options *options, const struct km_device *device,
                 const struct km_block *block, const struct km_sweep sweeps[KM_SWEPT_AXES],
                 struct km_error *error);

/* A roofline with an arrow from each kernel of one run to its place in the next. */
bool chart_changes(const struct chart_options *options, const struct km_view *base,
                   const struct km_view *new, const struct km_pair *pairs, size_t pair_count,
                   struct km_error *error);
