#pragma once

#include <stdio.h>

#include "views/document.h"

void render_markdown(const struct document *document, FILE *stream);
