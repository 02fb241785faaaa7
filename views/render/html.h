#pragma once

#include <stdio.h>

#include "views/document.h"

void render_html(const struct document *document, FILE *stream);

/* The blocks alone, for a page that brings its own frame. */
void render_html_blocks(const struct document *document, FILE *stream);

/* Text that stays text in an element or a quoted attribute. */
void write_html_text(FILE *stream, const char *text);
