/* Predictions as tables and sentences. */
#pragma once

#include "analysis/predict/run.h"
#include "views/document.h"

/* "NVIDIA H100 80GB HBM3", "1410 MHz" or "256 threads, 32 registers": what tells it from the
 * others. */
const char *describe_target(struct document *document, const struct km_projections *projections,
                            const struct km_projection *projection);

/* With `explain`, each shown kernel's time is taken apart too. */
void describe_predictions(struct document *document, const struct km_projections *projections,
                          bool explain);
