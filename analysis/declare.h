/* Giving kernels the counts that the user expects of them. */
#pragma once

#include "analysis/analysis.h"

/* Fails if an expectation of the query names no kernel. */
bool km_declare(struct km_analysis *analysis, const struct km_query *query, struct km_error *error);
