/* A kernel's occupancy: by the formula, or else as its profiler stated it. */
#pragma once

#include "model/result.h"

/* Fills in the result's occupancy and all that follows from it, from its facts and GPU. */
void km_model_occupancy(struct km_result *kernel);

/* Whether the formula lacked its inputs, so that the figures are the profiler's own. */
bool km_occupancy_is_stated(const struct km_result *kernel);
