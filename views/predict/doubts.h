/* Why a prediction was declined, or should be read with care. */
#pragma once

#include "analysis/predict/run.h"
#include "views/document.h"

/* Their codes, with a space between them. */
const char *describe_doubts(struct document *document, unsigned bits);

/* A caveat for each doubt, on the kernels that have it on any target. */
void say_doubts(struct document *document, const struct km_projections *projections);
