/* An analysis as a .occ file: all of its profile, and its query. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

void write_occ(const struct km_analysis *analysis, FILE *stream);

/* The ending ".gz" or ".zst" packs it. */
bool save_occ(const char *path, const struct km_analysis *analysis, bool replace,
              struct km_error *error);

/* Whether the saved file would show fewer kernels or launches than its input does. */
bool save_would_hide(const struct km_analysis *analysis);
