/* The builds of kernels at each register cap, and which cap to take. */
#pragma once

#include "analysis/recompile.h"
#include "analysis/view.h"
#include "views/document.h"

void describe_trials(struct document *document, const struct km_view *view,
                     const struct km_trials *trials);
