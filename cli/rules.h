#pragma once

#include "analysis/rules/rules.h"
#include "support/texts.h"

/* Reads the files in the user's folder of rules, and then those that were named. */
bool read_rules(const struct texts *paths, struct km_rules *rules, struct km_error *error);
