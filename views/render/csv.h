/* The document's main table, with numbers in base units and unknowns empty. */
#pragma once

#include <stdio.h>

#include "views/document.h"

void render_csv(const struct document *document, FILE *stream);
