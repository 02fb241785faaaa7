/* --save. */
#pragma once

#include "analysis/analysis.h"
#include "cli/options.h"

/* Fails if the file may not be written. For use before any long work. */
bool save_check(const struct options *options, struct km_error *error);

/* Whether `path` is this file of the command line, which may be "-" for standard input. */
bool is_same_file(const char *path, const char *file);

/* Fails if `path` is an input, and would afterwards show less than it does now. */
bool save_spares_inputs(const char *path, const struct options *options,
                        const struct km_analysis *analysis, struct km_error *error);

/* Writes the analysis's profile and query. "-" is standard output, and ".gz" or ".zst" packs it. */
bool save_analysis(const char *path, const struct km_analysis *analysis, bool replace,
                   struct km_error *error);
