/* What the parts of the page share. C works out and formats every figure; the script only shows. */
#pragma once

#include "analysis/checks/validation.h"
#include "analysis/findings/finding.h"
#include "analysis/view.h"
#include "support/index.h"
#include "views/chart/chart.h"
#include "views/render/html.h"
#include "views/render/layout.h"

struct page {
    struct document *listings;
    const struct chart_options *chart;
    const struct km_view *view;   /* its row at index i opens as "#k" i + 1 */
    const struct km_view *shapes; /* `view`, or else launch shapes that are numbered after it */
    FILE *stream;
    struct km_checks checks;
    struct km_findings findings;
};

/* Writes markup, with the format's only conversions: %s for text, %r for markup, %z for size_t, %f.
 */
void put(const struct page *page, const char *format, ...);

/* Writes what `add` would add to a document for this view. */
void put_blocks(const struct page *page, void (*add)(struct document *, const struct km_view *),
                const struct km_view *view);

/* Writes a figure with the signs of its standing, and returns those for put_legend(). */
unsigned put_figure(const struct page *page, struct km_figure figure, enum km_unit unit);
void put_legend(const struct page *page, unsigned signs);

/* A bar that is filled to that share. */
void put_meter(const struct page *page, double share);

/* The number under which the launch shape at that index opens. */
size_t shape_number(const struct page *page, size_t index);

/* A link to the launch shape at that index. */
void put_shape_link(const struct page *page, size_t index);

void put_checks(const struct page *page, const struct km_check *checks, size_t count, bool named);
