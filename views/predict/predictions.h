/* Predictions as tables and sentences. */
#pragma once

#include "analysis/predict/run.h"
#include "views/document.h"

/* With `explain`, each shown kernel's time is taken apart too. */
void describe_predictions(struct document *document, const struct km_projections *projections,
                          bool explain);
