/* From printed values to launches: what the readers of ncu's CSV and text share. */
#pragma once

#include "formats/ncu/export/labels.h"
#include "formats/ncu/export/shared.h"
#include "model/profile/profile.h"

/* What the values under one heading are. */
struct km_heading {
    const struct km_metric_name *name;
    double scale;
    const char *wrong_unit; /* NULL unless ncu never gives the metric in its unit */
    size_t slot;            /* one for each name */
    bool kept;
    size_t line;  /* in the GUI's form, where its values are; else 0 */
    bool is_list; /* its values, such as "0,1,2", only look like numbers */
    bool whole;   /* its values are counts, which have no fractions */
};

/* The values of one launch, side by side. A heading may have no name. */
struct km_row {
    const char *const *cells;
    const struct km_heading *headings;
    size_t count, line;
};

/* A launch, or a summary of several, that is not yet in the profile. */
struct km_held {
    struct km_record record; /* its texts are the profile's */
    struct km_device gpu;
    struct km_printed shortest, longest; /* of a summary, in nanoseconds */
    size_t first_value;
    /* A summary for each GPU describes that once, as if it were a launch, before its kernels. */
    bool is_gpu, follows_gpu;
};

/* Launches wait here until the file has shown its decimal mark. Zero it, and set 3 fields. */
struct km_launches {
    struct km_profile *profile;
    const char *file;
    int rank;

    struct km_held *held;
    size_t held_count;
    struct km_value *values;
    size_t value_count;
    struct km_metric *metrics;
    struct km_index slots, labels;
    struct km_heading *headings; /* by number in `labels` */
    char *key;
    const struct km_row *row; /* whose other cells a typical launch needs */
    size_t *positions;        /* in `values`, by slot */
    bool point, comma;        /* the decimal marks that the table has shown */
    char doubt[256];          /* the table's first number that reads two ways, and its place */
    bool waiting;             /* a held launch has such a number, */
    bool unsettled;           /* and not every one of those is a count */
    struct km_device gpu;     /* that was described last */
    int device, capability;   /* of the launch before */
    size_t count, failed, coarse, uneven;
    size_t strays, first_stray; /* rows that name no launch, and the line of the first */
    bool cut, rounded_shared;
    const char *odd_capability; /* the first that could not be read */
};

bool km_heading_init(struct km_launches *launches, const struct km_metric_label *label,
                     struct km_heading *heading, struct km_error *error);

/* The same for a label that comes again and again. NULL on failure. It lasts until the next call.
 */
const struct km_heading *km_launches_heading(struct km_launches *launches,
                                             const struct km_metric_label *label,
                                             struct km_error *error);

/* Ends the launch before and starts one, which the caller describes. */
struct km_held *km_launches_start(struct km_launches *launches);

/* Gives the newest launch a cell's value. */
bool km_launches_add(struct km_launches *launches, const struct km_heading *heading,
                     const char *cell, size_t line, struct km_error *error);

/* Gives it a value that a sentence quotes, unless a table has that metric too. */
bool km_launches_add_quoted(struct km_launches *launches, const char *metric, double value,
                            struct km_error *error);

/* As km_launches_add(), for the minimum, maximum and average of a summary. */
bool km_launches_add_summary(struct km_launches *launches, const struct km_heading *heading,
                             const char *const cells[3], size_t line, struct km_error *error);

/*
 * Gives the newest launch a row of cells, which is all that it has.
 */
bool km_launches_add_row(struct km_launches *launches, const struct km_row *row,
                         struct km_error *error);

/* Puts the rest of a table's launches in the profile. A table that follows may differ in locale. */
bool km_launches_end_table(struct km_launches *launches, struct km_error *error);

void km_launches_add_notes(const struct km_launches *launches);
void km_launches_free(struct km_launches *launches);
