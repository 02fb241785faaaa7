/* Kernels under their roofs, or the roofs alone. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

void describe_roofline(struct document *document, const struct km_view *view);
