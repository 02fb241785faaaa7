/* Many launches, a row each. */
#pragma once

#include "analysis/launches/order.h"
#include "views/document.h"

/* What the user wants to know of launches, beside their occupancy. */
struct launch_wishes {
    int blocks_per_sm; /* to find the most resources for, or 0 */
    double least;      /* the occupancy that the gate asks for, or 0 */
    bool explain;
    bool table_always; /* even for one launch */
    bool no_table;     /* the format has all its figures already */
    enum km_launch_order order;
    bool only_failures;
    bool recompiles;   /* the compiler is asked about register caps, so no advice guesses at them */
    bool gate_in_text; /* as well as on standard error, for a text that is posted elsewhere */
};

/* The rows of the view's first `count` launches. */
struct table *add_launch_table(struct document *document, const struct km_view *view, size_t count,
                               const struct launch_wishes *wishes);
