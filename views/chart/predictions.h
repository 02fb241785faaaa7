/* Predictions as a chart. */
#pragma once

#include "analysis/predict/run.h"
#include "views/chart/chart.h"

/*
 * Several targets are ranked bars. One is an arrow on the roofline for each kernel that has FLOPs
 * and bytes or, if none has, a bar for each kernel.
 */
bool chart_predictions(const struct chart_options *options,
                       const struct km_projections *projections, struct km_error *error);
