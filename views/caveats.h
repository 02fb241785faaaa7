/* What a reader must know of measured kernels: what is unknown and how to measure it, and what was
 * assumed. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

/* A line for each GPU, with the clocks that its kernels ran at. */
void say_clocks(struct document *document, const struct km_view *view);

void say_caveats(struct document *document, const struct km_view *view);

/* Only those that concern single kernels of the view. */
void say_kernel_caveats(struct document *document, const struct km_view *view);
