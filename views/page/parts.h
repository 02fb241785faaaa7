/* What the parts of the page share. C works out and formats every figure; the script only shows. */
#pragma once

#include "analysis/checks/validation.h"
#include "analysis/view.h"
#include "views/chart/chart.h"
#include "views/render/render.h"

struct page {
    struct document *listings;
    const struct chart_options *chart;
    const struct km_view *view; /* the kernel at index i is the page's "#k" i + 1 */
    FILE *stream;
    struct km_checks checks;
};

/* Writes markup, with the format's only conversions: %s for text, %r for markup, %z for size_t, %f.
 */
void put(const struct page *page, const char *format, ...);

/* Writes what `add` would add to a document for this view. */
void put_blocks(const struct page *page, void (*add)(struct document *, const struct km_view *),
                const struct km_view *view);

/* A bar that is filled to that share. */
void put_meter(const struct page *page, double share);

void put_kernel_table(const struct page *page, const struct table *table);
void put_timeline(const struct page *page);
void put_chart(const struct page *page);
void put_checks(const struct page *page, const struct km_check *checks, size_t count, bool named);
void put_memory(const struct page *page, const struct km_result *kernel);
void put_curves(const struct page *page, const struct km_limits *sm, const struct km_block *block);

/* Every kernel's own part, as text that the browser parses only when that kernel is opened. */
void put_kernels(const struct page *page);
