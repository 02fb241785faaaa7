/* The tables that `nsys stats` prints, as columns, as a grid or as CSV, a row at a time. */
#pragma once

#include "formats/csv_rows.h"
#include "formats/ruler.h"

/* The columns that matter. Those before KM_STAT_NAME hold numbers. */
enum km_stat {
    KM_STAT_SHARE,
    KM_STAT_COUNT,
    KM_STAT_TOTAL,
    KM_STAT_MEAN,
    KM_STAT_MIN,
    KM_STAT_MAX,
    KM_STAT_SIZE,
    KM_STAT_START,
    KM_STAT_DURATION,
    KM_STAT_THROUGHPUT,
    KM_STAT_REGISTERS,
    KM_STAT_STATIC,
    KM_STAT_DYNAMIC,
    KM_STAT_GRID, /* x, y and z */
    KM_STAT_BLOCK = KM_STAT_GRID + 3,
    KM_STAT_NAME = KM_STAT_BLOCK + 3,
    KM_STAT_OPERATION,
    KM_STAT_CATEGORY,
    KM_STAT_DEVICE,
    KM_STAT_GRID_XYZ,
    KM_STAT_BLOCK_XYZ,
    KM_STAT_FROM,
    KM_STAT_TO,
    KM_STAT_FOREIGN, /* of a table that counts something else under the same titles */
    KM_STATS
};

/* Zero it, and set `rows.lines`. */
struct km_stats_table {
    size_t number; /* of the table, from 1 */
    bool has[KM_STATS];
    double units[KM_STATS];       /* in seconds or bytes */
    const char *texts[KM_STATS];  /* of the row in hand; empty without the column */
    double numbers[KM_STAT_NAME]; /* in seconds and bytes, or NaN */
    bool damaged;                 /* the line in hand starts like a row, but is none */

    struct km_rows rows;
    char delimiter; /* 0 for text */
    char mark;      /* the decimal one, once a number has shown it */
    struct km_ruler ruler;
    char *ruled; /* a copy of the line, cut by the ruler */
    size_t where[KM_STATS], column_count;
};

/* Moves to the next row of any table, or to a damaged line in one. False at the end. */
bool km_stats_next(struct km_stats_table *table);

void km_stats_free(struct km_stats_table *table);
