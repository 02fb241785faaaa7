/* All that is said of checked launches. */
#pragma once

#include "views/document.h"
#include "views/occupancy/table.h"

/* Returns whether they can launch and meet the gate. */
bool describe_launches(struct document *document, const struct km_view *view,
                       const struct launch_wishes *wishes);
