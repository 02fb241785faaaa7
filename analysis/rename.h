/* The names that a user gives to kernels and to runs, in place of their own. */
#pragma once

#include "analysis/analysis.h"

/* Replaces the labels of the results that the query renames. */
void km_rename_results(struct km_analysis *analysis, const struct km_query *query);

/* The user's name for the run of that source, or NULL. */
const char *km_run_rename(const struct km_analysis *analysis, int source);

/* That name, or else as little of its file's name as tells it from the other runs. */
const char *km_run_name(const struct km_analysis *analysis, int source, struct km_arena *arena);
