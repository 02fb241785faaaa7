/* Casts whose members are followed from one run to the next. */
#pragma once

#include "analysis/diff/change.h"
#include "views/chart/cast.h"

enum { SERIES_MOST_RUNS = 24 };

size_t series_length(const struct km_view *view);

/* The view's files are the runs, in the order given. In a single file, its kernels are. There must
 * not be too many. */
struct cast series_of(struct km_sheet *sheet, const struct km_view *view);

struct cast series_of_pairs(struct km_sheet *sheet, const struct km_analysis *analysis,
                            const struct km_pair *pairs, size_t count, const char *const names[2]);
