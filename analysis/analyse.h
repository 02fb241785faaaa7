#pragma once

#include "analysis/analysis.h"

/* Answers a query, whose arrays and texts must outlive the analysis. Free that even on failure. */
bool km_analyse(const struct km_profile *profile, const struct km_query *query,
                struct km_analysis *analysis, struct km_error *error);
