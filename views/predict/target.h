/* Names for the targets of a prediction. */
#pragma once

#include "analysis/predict/run.h"
#include "views/document.h"

/* The longest kernel that has clocks, which stands for the run. NULL if none has. */
const struct km_prediction *leading_row(const struct km_projections *projections,
                                        const struct km_projection *projection);

/* "256 threads, 32 registers", or NULL if the target changes no launch. */
const char *describe_launch(struct document *document, const struct km_target *target);

/* "t4", "t4 at 1410 MHz" or "256 threads": what tells it from the others. */
const char *describe_target(struct document *document, const struct km_projections *projections,
                            const struct km_projection *projection);
