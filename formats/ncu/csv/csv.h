/* What the parts of the reader of Nsight Compute's CSV share. */
#pragma once

#include "model/profile/profile.h"

/* ncu_csv_numbers.c: numbers in any locale, and their units */

struct km_printed {
    double value; /* with `doubt`, as if that separated thousands */
    double step;  /* one unit of the last digit */
    char mark;    /* the decimal mark that this number proves the file to use, or 0 */
    char doubt;   /* the only separator of a number such as 31.872, which reads two ways; or 0 */
};

/* Reads the number at the start of a text. Returns what follows it, or NULL if there is none. */
const char *km_printed_read(const char *text, struct km_printed *number);

/* What turns a value in this unit into base units, or NaN if the unit is unknown. */
double km_unit_scale(const char *unit);

/* ncu_csv_labels.c: the metrics behind the labels of sections */

struct km_label {
    const char *section, *item; /* the item is a chart or table in the section's body */
    const char *text, *unit;
};

/* The metric's name, which the caller frees, and what to multiply the labelled value by. */
char *km_label_metric(const struct km_label *label, double *factor);

/* ncu_csv_launches.c: from values to launches */

/* What the values under one heading are. */
struct km_heading {
    const struct km_metric_name *name;
    double scale;
    const char *wrong_unit; /* NULL unless ncu never gives the metric in its unit */
    size_t slot;            /* one for each name */
    bool kept;
    bool whole; /* its values are counts, which have no fractions */
};

struct km_value {
    const struct km_metric_name *name;
    struct km_printed number; /* in base units */
    const char *text;         /* NULL for a number */
};

/* A launch, or a summary of several, that is not yet in the profile. */
struct km_held {
    struct km_record record; /* its texts are the profile's */
    struct km_device gpu;
    struct km_printed shortest, longest; /* of a summary, in nanoseconds */
    size_t first_value;
};

/* Launches wait here until the file has shown its decimal mark. Zero it, and set two fields. */
struct km_launches {
    struct km_profile *profile;
    const char *file;

    struct km_held *held;
    size_t held_count;
    struct km_value *values;
    size_t value_count;
    struct km_metric *metrics;
    struct km_index slots;
    size_t *positions;      /* in `values`, by slot */
    bool point, comma;      /* the decimal marks that the table has shown */
    char doubt[256];        /* the table's first number that reads two ways, and its place */
    bool waiting;           /* a held launch has such a number, */
    bool unsettled;         /* and not every one of those is a count */
    int device, capability; /* of the launch before */
    size_t count, failed, coarse, uneven;
    bool rounded_shared;
    const char *odd_capability; /* the first that could not be read */
};

bool km_heading_init(struct km_launches *launches, const struct km_label *label,
                     struct km_heading *heading, struct km_error *error);

/* Ends the launch before and starts one, which the caller describes. */
struct km_held *km_launches_start(struct km_launches *launches);

/* Gives the newest launch a cell's value. */
bool km_launches_add(struct km_launches *launches, const struct km_heading *heading,
                     const char *cell, size_t line, struct km_error *error);

/* The same for the minimum, maximum and average of a summary. */
bool km_launches_add_summary(struct km_launches *launches, const struct km_heading *heading,
                             const char *const cells[3], size_t line, struct km_error *error);

/* Puts the rest of a table's launches in the profile. A table that follows may differ in locale. */
bool km_launches_end_table(struct km_launches *launches, struct km_error *error);

void km_launches_add_notes(const struct km_launches *launches);
void km_launches_free(struct km_launches *launches);

/* ncu_csv_columns.c: the columns that are not metrics */

/* Those up to CAPABILITY tell one launch from the next. */
enum role {
    ID,
    PROCESS_ID,
    PROCESS_NAME,
    HOST,
    GUI_PROCESS,
    DOMAIN,
    STARTED_RANGES,
    PUSHED_RANGES,
    SUMMARY_RANGES,
    KERNEL,
    MANGLED,
    BLOCK,
    GRID,
    DEVICE,
    GPU_NAME,
    INVOCATIONS,
    CAPABILITY,
    SECTION,
    ITEM,
    METRIC,
    UNIT,
    VALUE,
    MINIMUM,
    MAXIMUM,
    AVERAGE,
    ROLES
};

/* The delimiter if the line is a header, else 0. The GUI's form starts with "ID" and a number. */
char km_header_delimiter(const char *line, bool *sideways);

/* Finds each role's column, or KM_NOT_FOUND. Fails if the table cannot be read without one. */
bool km_columns_find(const char *const *titles, size_t count, size_t where[ROLES],
                     struct km_error *error);

/* Starts a launch from its cells by role, which are empty for absent columns. */
bool km_columns_describe(const char *const cells[ROLES], struct km_launches *launches,
                         struct km_error *error);

/* ncu_csv_shared.c */

/* Narrows rounded sizes of shared memory by the other values. False if a size stays inexact. */
bool km_settle_shared(const struct km_value *values, size_t count, int compute_capability,
                      struct km_launch *launch);
