/* The counts that the user declared against those of the counters. */
#pragma once

#include "analysis/checks/validation.h"

void km_check_declared(struct km_checks *checks, const struct km_result *kernel);
