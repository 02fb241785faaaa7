/* --save. */
#pragma once

#include "analysis/analysis.h"
#include "cli/options.h"

/* Fails if the file may not be written. For use before any long work. */
bool save_check(const struct options *options, struct km_error *error);

/* Fails if the file is an input, and would afterwards show less. "-" is standard output. */
bool save_as_named(const struct options *options, const struct km_analysis *analysis,
                   struct km_error *error);
