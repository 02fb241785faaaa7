/* The options of charts. */
#pragma once

#include "cli/option.h"
#include "views/chart/chart.h"

extern const struct option_spec chart_specs[];

/* Refuses an unknown extension or a bad option before any long work. */
bool chart_check(const struct chart_options *options, bool output_is_text, struct km_error *error);
