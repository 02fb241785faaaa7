/* The builds of kernels at each register cap, and which cap to take. */
#pragma once

#include "analysis/recompile.h"
#include "analysis/view.h"
#include "views/document.h"

void describe_trials(struct document *document, const struct km_view *view,
                     const struct km_trials *trials);

/* Of the builds of kernels that are PTX only: a line for each run that ptxas refused together. */
void say_first_refusals(struct document *document, const struct km_trials *first);
