/*
 * Kernels under the roofs. Each is drawn by its FLOPs if it has any, else by its instructions or
 * its DRAM bandwidth, in a further chart on the same sheet.
 */
#pragma once

#include "analysis/diff/change.h"
#include "views/chart/chart.h"

/* The subject is a km_view. GPUs of its analysis that ran nothing are drawn too. */
chart_drawer draw_roofline;

bool chart_roofline(const struct chart_options *options, const struct km_view *view,
                    struct km_error *error);

/* An arrow from each pair's base to its new kernel. If their GPUs differ, the roofs of both. */
struct chart_moves {
    const struct km_analysis *analysis; /* of the new kernels */
    const struct km_pair *pairs;        /* the most important first */
    size_t count;
    const char *names[2]; /* for the legend: "before" and "after" */
};

chart_drawer draw_moves;

bool chart_changes(const struct chart_options *options, const struct km_view *base,
                   const struct km_view *new, const struct km_pair *pairs, size_t pair_count,
                   struct km_error *error);
