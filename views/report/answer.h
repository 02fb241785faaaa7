/* A report: first where the time went and what to try, then the rows behind that. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

/* Names the rows that have most of the time. */
void say_longest(struct document *document, const struct km_view *view);

/*
 * `shapes` has a kernel for each launch shape, whatever `view` groups. With `brief`, the table has
 * only its first rows unless the audience asks for a number.
 */
void describe_report(struct document *document, const struct km_view *view,
                     const struct km_view *shapes, bool brief);
