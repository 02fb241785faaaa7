/* Plain text that fits the terminal. */
#pragma once

#include <stdio.h>

#include "views/document.h"

void render_text(const struct document *document, FILE *stream);
