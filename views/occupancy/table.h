/* Many launches, a row each. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

/* What the user wants to know of launches, beside their occupancy. */
struct launch_wishes {
    int blocks_per_sm; /* to find the most resources for, or 0 */
    double least;      /* the occupancy that the gate asks for, or 0 */
    bool explain;
    bool table_always; /* even for one launch */
    bool no_table;     /* the format has all its figures already */
};

struct table *add_launch_table(struct document *document, const struct km_view *view,
                               const struct launch_wishes *wishes);
