/* Which kernels and functions a query is about. */
#pragma once

#include "analysis/analysis.h"

/* A flag for each of the profile's kernels, functions and operators. They belong to the analysis.
 */
struct km_selected {
    bool *kernels, *functions, *operators;
};

/* Fails, naming the filter that is to blame, if nothing is left. */
bool km_select(struct km_analysis *analysis, struct km_selected *selected, struct km_error *error);
