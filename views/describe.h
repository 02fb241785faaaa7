/* Phrases and cells that several commands use. Text belongs to the document. */
#pragma once

#include "analysis/view.h"
#include "views/document.h"

/* Notes which product a name was taken for, unless that is its own. */
void note_taken_name(struct document *document, const char *typed, const struct km_device *device);

/* "Tesla T4 (sm_75)". */
const char *describe_device(struct document *document, const struct km_device *device);

/* "256" or "16x16"; NULL if unknown. */
const char *describe_dimensions(struct document *document, const int dimensions[3]);

/* "registers and shared memory" for people; "registers shared_memory" for programs. */
const char *describe_limiters(struct document *document, unsigned limiters, bool for_people);

/* "saxpy <<<4096, 256>>>", with its GPU if the profile has several. */
const char *describe_kernel(struct document *document, const struct km_analysis *analysis,
                            const struct km_result *kernel);

/* FLOP/s, or OP/s for integers. */
enum km_unit rate_unit(enum km_precision precision);

/* A caveat on those kernels of a view to which `applies` does: "a, b and 3 more: TEXT". */
void note_kernels(struct document *document, const struct km_view *view,
                  bool (*applies)(const struct km_result *, const void *context),
                  const void *context, const char *code, const char *text);

/* How many of the view's kernels its table shows. If some are left out, it notes their share. */
size_t rows_to_show(struct document *document, const struct km_view *view);

/* "sm_90a" or "compute_80"; NULL without code. */
const char *describe_code(struct document *document, const struct km_code *code);

/* The file or the process that a kernel ran in. */
const char *describe_origin(const struct km_profile *profile, const struct km_result *kernel);

/* The columns that say which kernel a row is about, and their cells. They come first in a table. */
#define KERNEL_COLUMNS                                                                             \
    {"Kernel", NULL, KM_UNIT_TEXT, COLUMN_ELASTIC}, {NULL, "kernel"},                              \
        {NULL, "kernel_index", KM_UNIT_COUNT, COLUMN_NOT_CSV}, {NULL, "mangled"},                  \
        {"GPU", "device", KM_UNIT_TEXT, COLUMN_IF_VARIED}, {NULL, "source"}, {NULL, "process"},    \
    {                                                                                              \
        "From", NULL, KM_UNIT_TEXT, COLUMN_IF_VARIED | COLUMN_ELASTIC, 1                           \
    }

enum { KERNEL_INDEX_COLUMN = 2, KERNEL_COLUMN_COUNT = 8 };

/* Adds a row of the kernel's own cells followed by `cells`. */
void add_kernel_row(struct table *table, const struct km_analysis *analysis,
                    const struct km_result *kernel, const struct cell *cells);

/* A sum over launches, marked as a lower bound if some may be missing from the profile. */
struct cell total_cell(const struct km_analysis *analysis, double sum);
