/* What the formats that people read have in common. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "views/document.h"

bool block_is_shown(const struct block *block);

enum { COLUMN_GAP = 2 };

/* The columns of a table that are worth showing. */
struct layout {
    const struct table *table;
    size_t columns[MOST_COLUMNS];
    size_t count;
};

struct layout layout_of(const struct table *table);
const struct column *layout_column(const struct layout *layout, size_t column);
const struct cell *layout_cell(const struct layout *layout, size_t row, size_t column);

/* Drops spare columns, and narrows elastic ones, until the table is at most `room` characters wide.
 */
void layout_fit(struct layout *layout, int room, int widths[MOST_COLUMNS]);

/* A cell as people read it, in `buffer` unless it is text. */
const char *layout_text(const struct layout *layout, size_t row, size_t column,
                        struct km_shown *buffer);

enum { LEGEND_BYTES = 256 };

/* What the marks in the shown cells mean, or "" if there are none. */
const char *layout_legend(const struct layout *layout, char buffer[static LEGEND_BYTES]);

/* The same for cells outside a table. A cell's marks are bits, which a legend takes together. */
const char *cell_text(const struct cell *cell, enum km_unit unit, struct km_shown *buffer);
unsigned cell_signs(const struct cell *cell);
const char *signs_legend(unsigned used, char buffer[static LEGEND_BYTES]);

/* Writes text with each of the `special` characters replaced by its entry in `replacements`. */
void write_escaped(FILE *stream, const char *text, const char *special,
                   const char *const *replacements);
