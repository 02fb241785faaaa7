/* What the user's own metrics and gates add to a document. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

/* Adds a column for each metric to a table whose rows are the view's kernels that ran, in order. */
void add_metric_columns(struct document *document, struct table *table, const struct km_view *view);

/* Says which kernels break a rule that is a gate. Returns whether all are known to keep them. */
bool say_rule_gates(struct document *document, struct km_analysis *analysis);
