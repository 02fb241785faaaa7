#include "formats/csv_rows.h"

#include <stdlib.h>
#include <string.h>

#include "support/memory.h"
#include "support/text.h"

enum { CHUNK_BYTES = 1 << 16 };

#define PAST_LIMIT "a row is past the limit of 16 MiB or 131,072 cells"

void km_rows_init(struct km_rows *rows, struct km_line_reader *lines)
{
    *rows = (struct km_rows){.lines = lines};
    csv_init(&rows->parser, CSV_REPALL_NL);
    csv_set_blk_size(&rows->parser, CHUNK_BYTES);
}

void km_rows_free(struct km_rows *rows)
{
    csv_free(&rows->parser);
    free(rows->text);
    free(rows->cells);
}

static void add_cell(void *text, size_t size, void *context)
{
    struct km_rows *rows = context;
    if (rows->count == KM_MOST_ROW_CELLS) {
        rows->lines->limit = PAST_LIMIT;
        return;
    }
    if (rows->text_size + size >= rows->text_capacity) {
        rows->text_capacity = 2 * (rows->text_size + size + 1);
        rows->text = km_resize(rows->text, rows->text_capacity, 1);
    }
    char *cell = rows->text + rows->text_size;
    if (size)
        memcpy(cell, text, size);
    cell[size] = '\0';
    rows->text_size += size + 1;
    rows->count++;
}

/* The cells' text has stopped moving, so it can be pointed at. */
static void find_cells(struct km_rows *rows)
{
    rows->cells = km_resize(rows->cells, rows->count + 1, sizeof *rows->cells);
    for (size_t i = 0, at = 0; i < rows->count; i++) {
        char *cell = rows->text + at;
        at += strlen(cell) + 1;
        rows->cells[i] = km_text_trim(cell);
    }
    while (rows->count && !*rows->cells[rows->count - 1])
        rows->count--;
}

static void end_row(int ending, void *context)
{
    (void)ending;
    ((struct km_rows *)context)->row_ended = true;
}

bool km_rows_split(struct km_rows *rows, char delimiter)
{
    csv_set_delim(&rows->parser, (unsigned char)delimiter);
    rows->count = rows->text_size = 0;
    rows->row_ended = false;
    struct km_line_reader *lines = rows->lines;
    size_t bytes = 0;
    do {
        bytes +=
            csv_parse(&rows->parser, lines->line, strlen(lines->line), add_cell, end_row, rows);
        bytes += csv_parse(&rows->parser, "\n", 1, add_cell, end_row, rows);
        if (bytes > KM_MOST_LINE_BYTES)
            lines->limit = PAST_LIMIT;
    } while (!rows->row_ended && !lines->limit && km_next_line(lines));
    find_cells(rows);
    return rows->row_ended && !lines->limit;
}
