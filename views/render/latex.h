/* Text for LaTeX. */
#pragma once

#include <stdio.h>

/* Writes clean text so that it stays text, with real signs and arrows. It needs no package. */
void write_latex_text(FILE *stream, const char *text);
