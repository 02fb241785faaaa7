/* What changed between two runs or builds, as a table. */
#pragma once

#include "analysis/diff/change.h"
#include "views/document.h"

struct change_counts {
    size_t compared, added, gone, regressions;
};

struct change_counts add_changes(struct document *document, const struct km_view *base,
                                 const struct km_view *new, const struct km_pair *pairs,
                                 size_t pair_count, double threshold);
