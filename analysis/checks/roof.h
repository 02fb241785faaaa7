/* A kernel's work against its roofs. */
#pragma once

#include "analysis/checks/validation.h"

void km_check_roof(struct km_checks *checks, const struct km_result *kernel);
