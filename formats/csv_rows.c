/*
 * A wide table has millions of cells, so they are split in place, which is three times as fast as
 * libcsv. As ncu needs, a quote ends a cell only before a delimiter or the end of a line.
 */
#include "formats/csv_rows.h"

#include <stdlib.h>
#include <string.h>

#include "support/text.h"

#define PAST_LIMIT "a row is past the limit of 16 MiB or 131,072 cells"

void km_rows_free(struct km_rows *rows)
{
    free(rows->text);
    free(rows->cells);
}

/* Adds the present line to the row's text, in which the cells so far stay valid. */
static bool append_line(struct km_rows *rows)
{
    const size_t size = strlen(rows->lines->line) + 1;
    if (rows->size + size > KM_MOST_LINE_BYTES) {
        rows->lines->limit = PAST_LIMIT;
        return false;
    }
    if (rows->size + size > rows->capacity) {
        rows->capacity = 2 * (rows->size + size);
        char *text = km_alloc(rows->capacity, 1);
        for (size_t i = 0; i < rows->count; i++)
            rows->cells[i] = text + (rows->cells[i] - rows->text);
        if (rows->size)
            memcpy(text, rows->text, rows->size);
        free(rows->text);
        rows->text = text;
    }
    memcpy(rows->text + rows->size, rows->lines->line, size);
    rows->size += size;
    return true;
}

static bool is_blank(char letter, char delimiter)
{
    return letter == ' ' || (letter == '\t' && delimiter != '\t');
}

/* Most cells are too short to gain from a call. */
static size_t find(const char *text, size_t at, char letter)
{
    for (const size_t far = at + 12; at < far; at++)
        if (text[at] == letter || !text[at])
            return at;
    return (size_t)(strchrnul(text + at, letter) - text);
}

/* Moves the text between quotes to `*end`, and `*at` to what follows it. Both are places in `text`.
 */
static bool unquote(struct km_rows *rows, char delimiter, size_t *at, size_t *end)
{
    for (;;) {
        char *text = rows->text;
        const size_t length = find(text, *at, '"') - *at;
        if (*end != *at)
            memmove(text + *end, text + *at, length);
        *end += length;
        *at += length + 1;
        if (!text[*at - 1]) {
            text[(*end)++] = '\n';
            if (!km_next_line(rows->lines) || !append_line(rows))
                return false;
            continue;
        }
        size_t next = *at;
        while (is_blank(text[next], delimiter))
            next++;
        if (text[next] == delimiter || !text[next]) {
            *at = next;
            return true;
        }
        text[(*end)++] = '"';
        *at += text[*at] == '"';
    }
}

static void add_cell(struct km_rows *rows, size_t start, size_t end)
{
    if (rows->count == rows->cell_capacity) {
        rows->cell_capacity = 2 * rows->count + 16;
        rows->cells = km_resize(rows->cells, rows->cell_capacity, sizeof *rows->cells);
    }
    char *cell = rows->text + start;
    const bool padded = end > start && (*cell <= ' ' || rows->text[end - 1] <= ' ');
    rows->text[end] = '\0';
    rows->cells[rows->count++] = padded ? km_text_trim(cell) : cell;
}

bool km_rows_split(struct km_rows *rows, char delimiter)
{
    rows->count = rows->size = 0;
    bool more = append_line(rows);
    for (size_t at = 0; more; at++) {
        while (is_blank(rows->text[at], delimiter))
            at++;
        const bool quoted = rows->text[at] == '"';
        const size_t start = at += quoted;
        size_t end = start;
        if (!quoted)
            at = end = find(rows->text, at, delimiter);
        else if (!unquote(rows, delimiter, &at, &end))
            return false;
        more = rows->text[at] && rows->count < KM_MOST_ROW_CELLS;
        add_cell(rows, start, end);
    }
    if (rows->count > KM_MOST_ROW_CELLS)
        rows->lines->limit = PAST_LIMIT;
    while (rows->count && !*rows->cells[rows->count - 1])
        rows->count--;
    return !rows->lines->limit;
}
