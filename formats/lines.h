/* The lines of a text, one at a time and in bounded memory. */
#pragma once

#include <stdio.h>

#include "support/memory.h"

enum { KM_MOST_LINE_BYTES = 16 << 20 };

/* Zero it and set `stream`. A line may be changed, and lasts until the next is read. */
struct km_line_reader {
    FILE *stream;
    char *line; /* without its ending */
    size_t number;
    bool unended;      /* the text stopped without a line ending, as a cut file does */
    const char *limit; /* the one at which reading stopped, or NULL */
    bool labelled;
    int rank; /* if labelled */

    char *buffer;
    size_t at, size, capacity;
    bool after_return;
    struct km_labelled_line *sorted;
    size_t sorted_count, sorted_at;
    struct km_arena arena;
};

/* Moves to the next line. False at the end. */
bool km_next_line(struct km_line_reader *lines);

/* The length of the label that a launcher put before a line: "0: ", "[0] " or "[1,0]<stdout>:". */
size_t km_label_length(const char *line);

/* From the present line on, gives the lines of one rank after another, without their labels. */
void km_sort_lines_by_label(struct km_line_reader *lines);

void km_line_reader_free(struct km_line_reader *lines);
