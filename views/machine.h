/* What can be measured on this machine, what each gap costs, and who can close it. */
#pragma once

#include "views/document.h"

enum machine_part {
    PART_BUILD,
    PART_DRIVER,
    PART_GPU,
    PART_CUPTI,
    PART_COUNTERS,
    PART_NCU,
    PART_GNUPLOT,
    PARTS
};

struct table *machine_table(struct document *document);

/* For a part that is missing, `found` says what is wrong and how to mend it. */
void machine_add(struct document *document, struct table *table, enum machine_part part,
                 bool present, const char *found);

/* The self-check: a row for each way of measuring that was considered. */
struct table *ways_table(struct document *document);

void ways_add(struct document *document, struct table *table, const char *way, const char *state,
              bool passed, const char *details);
