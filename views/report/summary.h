/* Where the time went, and what to try. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

void add_summary(struct document *document, const struct km_view *view);
void add_transfers(struct document *document, const struct km_view *view);

/* "memory (L1)" for people, and "l1" for programs. */
const char *describe_bound(struct document *document, const struct km_roofline *roofline);
