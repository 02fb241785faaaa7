/* Phrases and cells that several commands use. Text belongs to the document. */
#pragma once

#include "analysis/analysis.h"
#include "views/document.h"

/* "Tesla T4 (sm_75)". */
const char *describe_device(struct document *document, const struct km_device *device);

/* "256" or "16x16"; NULL if unknown. */
const char *describe_dimensions(struct document *document, const int dimensions[3]);

/* "registers and shared memory" for people; "registers shared_memory" for programs. */
const char *describe_limiters(struct document *document, unsigned limiters, bool for_people);

/* "saxpy <<<4096, 256>>>", with its GPU if the profile has several. */
const char *describe_kernel(struct document *document, const struct km_profile *profile,
                            const struct km_kernel *kernel);

/* FLOP/s, or OP/s for integers. */
enum km_unit rate_unit(enum km_precision precision);

/* "s" unless there is exactly one. */
const char *plural(double count);

/* A note on those kernels of a view to which `applies` does: "a, b and 3 more: TEXT". */
void note_kernels(struct document *document, const struct km_view *view,
                  bool (*applies)(const struct km_kernel *, const void *context),
                  const void *context, const char *text);

/* The columns that say which kernel a row is about, and their cells. They come first in a table. */
#define KERNEL_COLUMNS                                                                             \
    {"Kernel", NULL, KM_UNIT_TEXT, COLUMN_ELASTIC}, {NULL, "kernel"}, {NULL, "mangled"},           \
        {"GPU", "device", KM_UNIT_TEXT, COLUMN_IF_VARIED}, {NULL, "source"}, {NULL, "process"},    \
    {                                                                                              \
        "From", NULL, KM_UNIT_TEXT, COLUMN_IF_VARIED | COLUMN_ELASTIC, 1                           \
    }

enum { KERNEL_COLUMN_COUNT = 7 };

/* Adds a row of the kernel's own cells followed by `cells`. */
void add_kernel_row(struct table *table, const struct km_profile *profile,
                    const struct km_kernel *kernel, const struct cell *cells);
