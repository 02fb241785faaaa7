/* Which roofs a GPU gets on the roofline of FLOPs. */
#pragma once

#include "views/chart/scene.h"

/* What the roofs of one board came to. */
struct flop_roofs {
    enum km_precision leading; /* that of its longest kernel */
    unsigned precisions;       /* bit `1 << precision` for each that was wanted */
    const char *unknown;       /* those and the levels that have no known roof: "FP16, L2" */
};

struct flop_roofs add_flop_roofs(struct scene *scene, struct board *board);
