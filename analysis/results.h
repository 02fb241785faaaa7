/* Running the model over kernels. */
#pragma once

#include "analysis/analysis.h"

/* Fills in every result from its facts and declared counts, and ranks them by total time. */
void km_model_results(struct km_analysis *analysis);

/* The same for one further result, afterwards. */
void km_model_result(struct km_analysis *analysis, struct km_result *kernel);

/* Orders kernels by total time, and otherwise as they were read. */
int km_longest_first(const struct km_result *a, const struct km_result *b);
