/* The built-in findings about one kernel. */
#pragma once

#include "analysis/findings/finding.h"

/* Adds the three with the highest gain. `seconds` is the time of all kernels. */
void km_find_in_kernel(struct km_findings *findings, const struct km_result *kernel,
                       double seconds);
