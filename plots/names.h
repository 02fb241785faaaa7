/* The order and the names of the kernels of one chart. */
#pragma once

#include "analysis/results.h"
#include "analysis/view.h"
#include "plots/sheet.h"

/* The view's kernels by falling time, however the view ranks them. The sheet owns the array. */
const struct km_result **km_chart_ranking(struct km_sheet *sheet, const struct km_view *view);

/*
 * The label of the kernel at `index`, with whatever tells it from others of that label: its grid,
 * its block, its NVTX range... Devices count only if `analysis` is not NULL.
 */
const char *km_chart_name(struct km_sheet *sheet, const struct km_analysis *analysis,
                          const struct km_result *const *kernels, size_t count, size_t index);

/* Whether it is only a launch that options describe, whose name says nothing. */
bool km_chart_is_hypothetical(const struct km_result *kernel);

/* A share of the time, with one decimal, so that a column of them lines up. */
const char *km_chart_share(struct km_sheet *sheet, double share);
