/* Step curves. */
#pragma once

#include "plots/layout.h"

/* The curve has this value from the end of the step before, or from the left edge, up to `end`. */
struct km_tread {
    double end, value;
    const struct km_swatch *tint; /* fills the area under it, or at 0 above it; may be NULL */
};

void km_steps_draw(struct km_sheet *sheet, int panel, const struct km_tread *steps, size_t count,
                   struct km_pen pen);
