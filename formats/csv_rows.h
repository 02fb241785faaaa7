/* The CSV rows of a text, one at a time. */
#pragma once

#include <csv.h>

#include "formats/lines.h"

enum { KM_MOST_ROW_CELLS = 1 << 17 };

/* Start from km_rows_init(). The cells last until the next line is read. */
struct km_rows {
    struct km_line_reader *lines;
    const char **cells; /* with no space around them, and none empty at the end */
    size_t count;

    struct csv_parser parser;
    char *text; /* of the cells */
    size_t text_size, text_capacity;
    bool row_ended;
};

void km_rows_init(struct km_rows *rows, struct km_line_reader *lines);
void km_rows_free(struct km_rows *rows);

/*
 * Splits the row that starts on the present line, and moves to its last line. False if the text
 * ends inside quotes, or at a limit.
 */
bool km_rows_split(struct km_rows *rows, char delimiter);
