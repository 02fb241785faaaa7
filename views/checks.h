/* The model against the counters, check by check. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

struct check_counts {
    size_t made, contradictions;
};

struct check_counts describe_checks(struct document *document, const struct km_view *view);
