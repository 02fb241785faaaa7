/* The formats that wrap text in markup differ only in these strings. */
#pragma once

#include "views/render/layout.h"

struct around {
    const char *before, *after;
};

struct markup {
    void (*write_text)(FILE *stream, const char *text); /* so that it stays text */
    struct around blocks[BLOCK_TABLE];                  /* by kind */
    struct around table;
    struct around head, row;
    struct around head_cells[2], cells[2]; /* for text, then for numbers */
    struct around legend;
    const char *between_cells;
    void (*after_head)(FILE *stream, const struct layout *layout); /* may be NULL */
};

void render_markup(const struct markup *markup, const struct document *document, FILE *stream);
