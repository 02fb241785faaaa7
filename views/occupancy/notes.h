/* What was assumed, and why a figure is missing. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

/* "spills, debug": what a kernel's row should say of it, or NULL. */
const char *note_words(struct document *document, const struct km_result *kernel);

/* The caveats under the table or the sentences. */
void say_assumptions(struct document *document, const struct km_view *view);
