/* The CSV rows of a text, one at a time. */
#pragma once

#include "formats/lines.h"

enum { KM_MOST_ROW_CELLS = 1 << 17 };

/* Zero it and set `lines`. The cells last until the next row is split. */
struct km_rows {
    struct km_line_reader *lines;
    const char **cells; /* with no space around them, and none empty at the end */
    size_t count;
    char *text; /* of the cells */
    size_t size, capacity, cell_capacity;
};

void km_rows_free(struct km_rows *rows);

/*
 * Splits the row that starts on the present line, and moves to its last line. False if the text
 * ends inside quotes, or at a limit.
 */
bool km_rows_split(struct km_rows *rows, char delimiter);
