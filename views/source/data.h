/* The source view for programs: every figure, in tables that all kernels share. */
#pragma once

#include "views/source/part.h"

struct source_tables {
    struct table *lines, *stalls, *sass;
};

struct source_tables start_source_tables(struct document *document, bool with_instructions);
void add_source_data(struct document *document, const struct source_tables *tables,
                     const struct source_part *part);
