/* A document in each output format. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"
#include "views/document.h"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN, FORMAT_LATEX, FORMAT_HTML };

struct rendering {
    const struct document *document;
    const struct km_analysis *analysis;
    bool raw; /* JSON includes the bulky facts */
    FILE *stream;
};

typedef void renderer(const struct rendering *rendering);
renderer render_text, render_json, render_csv, render_markdown, render_latex, render_html;

/* The blocks alone, for a page that brings its own frame. */
void render_html_blocks(const struct document *document, FILE *stream);

/* Text that stays text in an element or a quoted attribute. */
void write_html_text(FILE *stream, const char *text);

/* For the formats that people read */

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
