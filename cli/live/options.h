/* From the options of --measure to what the collector takes. */
#pragma once

#include "cli/live/measure.h"
#include "collector/run/choice.h"

/* Checks the options. The plan borrows their text; free it even on failure. */
bool plan_from_options(const struct measure_options *options, const struct measure_request *request,
                       struct km_plan *plan, struct km_error *error);

struct km_wish wish_from_options(const struct measure_options *options);
