/* Our blocks per SM against the profiler's or the driver's, then expected against achieved. */
#pragma once

#include "analysis/checks/validation.h"

void km_check_occupancy(struct km_checks *checks, const struct km_result *kernel);
