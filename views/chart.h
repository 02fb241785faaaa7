/* --plot: from a command's results to chart files. Each function does nothing without a file. */
#pragma once

#include "analysis/analysis.h"
#include "cli/option.h"
#include "plots/charts.h"

struct chart_options {
    struct texts files;
    bool keep_existing; /* the names are kmodel's own choice, so they replace nothing */
    int style;          /* an index into km_style_names */
    bool greyscale;
    const char *title;
    struct km_chart_choices choices;
};

extern const struct option_group chart_group;

/* Refuses an unknown extension or a bad option before any long work. */
bool chart_check(const struct chart_options *options, bool output_is_text, struct km_error *error);

/* The roofs of every device of the view's profile, and the view's kernels, if any, under them. */
bool chart_roofline(const struct chart_options *options, const struct km_view *view,
                    struct km_error *error);

/* Time per kernel. */
bool chart_times(const struct chart_options *options, const struct km_view *view,
                 struct km_error *error);

/* One launch: the three occupancy curves. Several: theoretical, expected and achieved of each. */
bool chart_occupancy(const struct chart_options *options, const struct km_view *view,
                     struct km_error *error);

enum sweep_axis { SWEEP_BLOCK, SWEEP_REGISTERS, SWEEP_SHARED, SWEEP_AXES };

/* Values from `first` to `last`. An axis that is not swept has a step of 0. */
struct sweep {
    int first, last, step;
};

/* A curve for a sweep over one axis, a heat map for two. `block` gives the other axes. */
bool chart_sweep(const struct chart_options *options, const struct km_device *device,
                 const struct km_block *block, const struct sweep sweeps[SWEEP_AXES],
                 struct km_error *error);

/* A roofline with an arrow from each kernel of one run to its place in the next. */
bool chart_changes(const struct chart_options *options, const struct km_view *base,
                   const struct km_view *new, const struct km_pair *pairs, size_t pair_count,
                   struct km_error *error);
