/* The table of a trace's operators. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

/* `view` is by operator. */
void add_operator_table(struct document *document, const struct km_view *view);

/* What each kind of operator takes, and what a reader must know of counts from shapes. */
void say_operator_caveats(struct document *document, const struct km_view *view);

/* Beside a table of kernels: JSON gets the operators too, and people learn how to see them. */
void offer_operators(struct document *document, struct km_analysis *analysis);
