/* Many launches in a row for each GPU. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

/* `least` is the gate, or 0. */
struct table *add_launch_summary(struct document *document, const struct km_view *view,
                                 double least);
