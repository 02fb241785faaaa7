/* The lines of a text, and then its CSV rows, one at a time and in bounded memory. */
#pragma once

#include <csv.h>

#include "support/error.h"

enum { KM_MOST_ROW_BYTES = 16 << 20, KM_MOST_ROW_CELLS = 1 << 17 };

/* Start from km_rows_init(). What it lends lasts until the next line is read. */
struct km_rows {
    char *line; /* without its ending */
    size_t line_number;
    const char **cells; /* with no space around them, and none empty at the end */
    size_t count;
    bool too_long; /* reading stopped at a row past the limits */
    bool cut;      /* the text ended inside quotes */

    FILE *stream;
    char *buffer;
    size_t at, size, capacity;
    bool after_return;
    struct csv_parser parser;
    char *text; /* of the cells */
    size_t text_size, text_capacity;
    bool row_ended;
};

void km_rows_init(struct km_rows *rows, FILE *stream);
void km_rows_free(struct km_rows *rows);

/* Moves to the next line. False at the end. */
bool km_rows_next_line(struct km_rows *rows);

/* Splits the row that starts on the current line, and moves to its last line. False at the end. */
bool km_rows_split(struct km_rows *rows, char delimiter);
