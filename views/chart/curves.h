/* Occupancy against the settings of a block. */
#pragma once

#include "analysis/view.h"
#include "views/chart/chart.h"

/*
 * One launch gets three curves, and so does one kernel on GPUs that are to share a panel. Several
 * launches get a bar each. A sweep of one setting is a curve for each GPU, and of two a heat map.
 */
bool chart_occupancy(const struct chart_options *options, const struct km_view *view,
                     struct km_error *error);
