/* The driver calls that the library follows, and what it does around each. */
#pragma once

#include "collector/run/plan.h"

/* Subscribes to CUPTI and starts tracing, unless the plan leaves that to cudaProfilerStart(). */
bool km_hooks_start(const struct km_plan *plan, struct km_error *error);

/* From now on the hooks do nothing. */
void km_hooks_stop(void);
