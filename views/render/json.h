/* Sources, devices and kernels with their results, then the document's records and tables. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"
#include "views/document.h"

/* With `raw`, it includes the bulky facts. */
void render_json(const struct document *document, const struct km_analysis *analysis, bool raw,
                 FILE *stream);
