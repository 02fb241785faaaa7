/* A document in each output format. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"
#include "views/document.h"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN, FORMAT_LATEX, FORMAT_HTML };

/* Only JSON holds the analysis too, and with `raw` its bulky facts. */
void render(enum format format, const struct document *document, const struct km_analysis *analysis,
            bool raw, FILE *stream);
