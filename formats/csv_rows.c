#include "formats/csv_rows.h"

#include <stdlib.h>
#include <string.h>

#include "support/memory.h"
#include "support/text.h"

enum { CHUNK_BYTES = 1 << 16 };

void km_rows_init(struct km_rows *rows, FILE *stream)
{
    *rows = (struct km_rows){.stream = stream};
    csv_init(&rows->parser, CSV_REPALL_NL);
    csv_set_blk_size(&rows->parser, CHUNK_BYTES);
}

void km_rows_free(struct km_rows *rows)
{
    csv_free(&rows->parser);
    free(rows->buffer);
    free(rows->text);
    free(rows->cells);
}

static void reserve(char **bytes, size_t *capacity, size_t size)
{
    if (size <= *capacity)
        return;
    *capacity = 2 * size;
    *bytes = km_resize(*bytes, *capacity, 1);
}

static bool refill(struct km_rows *rows)
{
    rows->size -= rows->at;
    if (rows->at)
        memmove(rows->buffer, rows->buffer + rows->at, rows->size);
    rows->at = 0;
    rows->too_long |= rows->size > KM_MOST_ROW_BYTES;
    reserve(&rows->buffer, &rows->capacity, rows->size + CHUNK_BYTES + 1);
    const size_t got =
        rows->too_long ? 0 : fread(rows->buffer + rows->size, 1, CHUNK_BYTES, rows->stream);
    rows->size += got;
    rows->buffer[rows->size] = '\0';
    return got > 0;
}

bool km_rows_next_line(struct km_rows *rows)
{
    if (rows->at == rows->size && !refill(rows))
        return false;
    rows->at += rows->after_return && rows->buffer[rows->at] == '\n';
    size_t length = 0;
    do
        length += strcspn(rows->buffer + rows->at + length, "\r\n");
    while (rows->at + length == rows->size && refill(rows));
    rows->line = rows->buffer + rows->at;
    rows->line_number++;
    rows->after_return = rows->line[length] == '\r';
    rows->line[length] = '\0';
    rows->at += length + (rows->at + length < rows->size);
    return !rows->too_long;
}

static void add_cell(void *text, size_t size, void *context)
{
    struct km_rows *rows = context;
    rows->too_long |=
        rows->count == KM_MOST_ROW_CELLS || rows->text_size + size > KM_MOST_ROW_BYTES;
    if (rows->too_long)
        return;
    reserve(&rows->text, &rows->text_capacity, rows->text_size + size + 1);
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
    size_t bytes = 0;
    do {
        bytes += csv_parse(&rows->parser, rows->line, strlen(rows->line), add_cell, end_row, rows);
        bytes += csv_parse(&rows->parser, "\n", 1, add_cell, end_row, rows);
        rows->too_long |= bytes > KM_MOST_ROW_BYTES;
    } while (!rows->row_ended && !rows->too_long && km_rows_next_line(rows));
    rows->cut = !rows->row_ended;
    find_cells(rows);
    return rows->row_ended && !rows->too_long;
}
