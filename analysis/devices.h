/* Which GPU is which: the input's own, the query's, and the catalogue's. */
#pragma once

#include "analysis/analysis.h"

/* Fills in the analysis's devices, and the `asked` of each part. */
bool km_match_devices(struct km_analysis *analysis, const struct km_query *query,
                      struct km_error *error);
