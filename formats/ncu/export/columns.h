/* The columns that are not metrics. */
#pragma once

#include "formats/ncu/export/launches.h"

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
    REMARK,
    ROLES
};

/* Where a header would start in a line, after output of the program that had no line ending. */
char *km_header_start(char *line);

/* The delimiter if the line is a header, else 0. The GUI's form starts with "ID" and a number. */
char km_header_delimiter(const char *line, bool *sideways);

/* Finds each role's column, or KM_NOT_FOUND. Fails if the table cannot be read without one. */
bool km_columns_find(const char *const *titles, size_t count, size_t where[ROLES],
                     struct km_error *error);

/* Starts a launch from its cells by role, which are empty for absent columns. NULL on failure. */
struct km_held *km_columns_describe(const char *const cells[ROLES], struct km_launches *launches,
                                    struct km_error *error);
