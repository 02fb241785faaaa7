#include "formats/lines.h"

#include <stdlib.h>
#include <string.h>

#include "support/sort.h"
#include "support/text.h"

enum { CHUNK_BYTES = 1 << 16, MOST_LABELLED_BYTES = 1 << 30 };

static const char digits[] = "0123456789";

struct km_labelled_line {
    char *text;
    size_t number;
    int rank;
};

static bool refill(struct km_line_reader *lines)
{
    lines->size -= lines->at;
    if (lines->at)
        memmove(lines->buffer, lines->buffer + lines->at, lines->size);
    lines->at = 0;
    if (lines->size > KM_MOST_LINE_BYTES)
        lines->limit = "a line is past the limit of 16 MiB";
    if (lines->size + CHUNK_BYTES >= lines->capacity) {
        lines->capacity = 2 * (lines->size + CHUNK_BYTES);
        lines->buffer = km_resize(lines->buffer, lines->capacity, 1);
    }
    const size_t got =
        lines->limit ? 0 : fread(lines->buffer + lines->size, 1, CHUNK_BYTES, lines->stream);
    lines->size += got;
    lines->buffer[lines->size] = '\0';
    return got > 0;
}

/* Text that was copied from a web page has no-break spaces. */
static void plain_spaces(char *line, size_t length)
{
    char *to = memchr(line, '\xc2', length);
    for (const char *from = to; to && (*to = *from); from++, to++)
        if (from[0] == '\xc2' && from[1] == '\xa0') {
            from++;
            *to = ' ';
        }
}

static bool read_line(struct km_line_reader *lines)
{
    if (lines->at == lines->size && !refill(lines))
        return false;
    lines->at += lines->after_return && lines->buffer[lines->at] == '\n';
    size_t length = 0;
    do
        length += strcspn(lines->buffer + lines->at + length, "\r\n");
    while (lines->at + length == lines->size && refill(lines));
    lines->line = lines->buffer + lines->at;
    lines->number++;
    lines->after_return = lines->line[length] == '\r';
    lines->unended = lines->at + length == lines->size;
    lines->line[length] = '\0';
    lines->at += length + !lines->unended;
    plain_spaces(lines->line, length);
    if (km_text_starts(lines->line, "\xef\xbb\xbf")) /* files that were joined keep their marks */
        lines->line += 3;
    return !lines->limit;
}

bool km_next_line(struct km_line_reader *lines)
{
    if (!lines->labelled)
        return read_line(lines);
    if (lines->sorted_at == lines->sorted_count || lines->limit)
        return false;
    const struct km_labelled_line *next = &lines->sorted[lines->sorted_at++];
    lines->line = next->text;
    lines->number = next->number;
    lines->rank = next->rank;
    lines->unended = false;
    return true;
}

/* Those of srun --label, Open MPI's --tag-output and MPICH's -prepend-rank. */
static size_t read_label(const char *line, int *rank)
{
    const char *at = line + strspn(line, " ");
    const bool bracketed = *at == '[';
    at += bracketed;
    if (bracketed && at[strspn(at, digits)] == ',')
        at += strspn(at, digits) + 1;
    const size_t length = strspn(at, digits);
    if (!length || length > 7 || at[length] != (bracketed ? ']' : ':'))
        return 0;
    const char *end = at + length + 1;
    if (km_text_starts(end, "<stdout>:") || km_text_starts(end, "<stderr>:"))
        end += strlen("<stdout>:");
    else if (*end && *end++ != ' ')
        return 0;
    *rank = (int)strtol(at, NULL, 10);
    return (size_t)(end - line);
}

size_t km_label_length(const char *line)
{
    int rank;
    return read_label(line, &rank);
}

static int by_rank(const void *first, const void *second)
{
    const struct km_labelled_line *a = first;
    const struct km_labelled_line *b = second;
    return a->rank != b->rank ? a->rank - b->rank : KM_ORDER(a->number, b->number);
}

/* A line with no label stays with the one before it. */
void km_sort_lines_by_label(struct km_line_reader *lines)
{
    size_t bytes = 0;
    do {
        const char *text = lines->line + read_label(lines->line, &lines->rank);
        const size_t size = strlen(text) + 1;
        *KM_APPEND(lines->sorted, lines->sorted_count) = (struct km_labelled_line){
            km_arena_copy(&lines->arena, text, size, 1), lines->number, lines->rank};
        bytes += size + sizeof *lines->sorted;
        if (bytes > MOST_LABELLED_BYTES)
            lines->limit = "the labelled lines are past the limit of 1 GiB; give each rank a file";
    } while (!lines->limit && read_line(lines));
    qsort(lines->sorted, lines->sorted_count, sizeof *lines->sorted, by_rank);
    lines->labelled = true;
    km_next_line(lines);
}

void km_line_reader_free(struct km_line_reader *lines)
{
    free(lines->buffer);
    free(lines->sorted);
    km_arena_free(&lines->arena);
}
