/* The source view for people: a kernel's hottest lines, and what stands out among them. */
#pragma once

#include "views/source/part.h"

void add_source_table(struct document *document, const struct source_part *part);
