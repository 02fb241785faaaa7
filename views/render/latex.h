/* Tables to \input, which need no package. Sentences become comments, so a paper keeps its own. */
#pragma once

#include <stdio.h>

#include "views/document.h"

/* Writes clean text so that it stays text, with real signs and arrows. It needs no package. */
void write_latex_text(FILE *stream, const char *text);

void render_latex(const struct document *document, FILE *stream);
