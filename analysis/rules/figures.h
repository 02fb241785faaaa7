/* kmodel's own figures of a kernel, by the names that formulas use. */
#pragma once

#include "model/result.h"
#include "support/units.h"

struct km_own_figure {
    const char *name;
    enum km_unit unit;
    struct km_figure figure;
};

enum { KM_OWN_FIGURES = 32 };

/* `kernel` may be NULL, to learn only the names. */
void km_own_figures(const struct km_result *kernel, struct km_own_figure figures[KM_OWN_FIGURES]);
