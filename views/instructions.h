/* The instruction roofline as a table. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

void describe_instructions(struct document *document, const struct km_view *view);
