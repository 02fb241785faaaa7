/* Where the time went, and what to try. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

void add_summary(struct document *document, const struct km_view *view);
void add_transfers(struct document *document, const struct km_view *view);
