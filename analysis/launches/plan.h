/* Which launches to check: the input's kernels and functions, or a typed one, on each device. */
#pragma once

#include "analysis/select.h"

/* Adds them to the analysis, with the query's changes and for each value of its sweeps. */
bool km_plan_launches(struct km_analysis *analysis, const struct km_selected *selected,
                      struct km_error *error);
