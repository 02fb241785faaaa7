#pragma once

#include "analysis/checks/validation.h"

/* Notes the ceiling of the launch itself, and whether more occupancy would help. */
void km_check_launch(struct km_checks *checks, const struct km_result *kernel);
