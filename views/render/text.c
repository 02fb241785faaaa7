#include "views/render/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/text.h"
#include "views/render/layout.h"

enum { GAP = COLUMN_GAP, UNLIMITED = INT_MAX / 2 };

struct terminal {
    FILE *stream;
    int width;
    bool colour;
};

static struct terminal terminal_of(FILE *stream)
{
    struct terminal terminal = {stream, UNLIMITED, isatty(fileno(stream)) && !getenv("NO_COLOR")};
    const char *columns = getenv("COLUMNS");
    struct winsize size;
    struct km_error ignored;
    if (columns && km_parse_int(columns, 20, 10000, &terminal.width, &ignored))
        return terminal;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col >= 20)
        terminal.width = size.ws_col;
    return terminal;
}

static void paint(const struct terminal *terminal, const char *code)
{
    if (terminal->colour && *code)
        fprintf(terminal->stream, "\033[%sm", code);
}

static void pad(const struct terminal *terminal, int columns)
{
    while (columns-- > 0)
        putc_unlocked(' ', terminal->stream);
}

/* Ends the line. The cursor is at `at`, and later lines start at `indent`. */
static void wrap(const struct terminal *terminal, const char *text, int at, int indent)
{
    for (;; at = indent) {
        size_t length = km_text_fit(text, terminal->width - at);
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        if (text[length]) /* a word too long for the line, such as a path, stays whole */
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        fwrite_unlocked(text, 1, length, terminal->stream);
        putc_unlocked('\n', terminal->stream);
        text += length + strspn(text + length, " ");
        if (!*text)
            return;
        pad(terminal, indent);
    }
}

/* Tables */

/* Keeps the end of a long name too, where template arguments and numbers tell it from others. */
static void write_cut(const struct terminal *terminal, const char *text, int width)
{
    const int tail = width / 3;
    const char *end = text + km_text_fit(text, km_text_width(text) - tail + 1);
    fprintf(terminal->stream, "%.*s..%s", (int)km_text_fit(text, width - 2 - km_text_width(end)),
            text, end);
}

static void write_row(const struct terminal *terminal, const struct layout *layout,
                      const int *widths, size_t row)
{
    static const char *const colours[] = {[MARK_GOOD] = "32", [MARK_BAD] = "31"};
    const bool header = row == SIZE_MAX;
    int at = 0;
    for (size_t i = 0; i < layout->count; at += widths[i++] + GAP) {
        struct km_shown buffer;
        const struct column *column = layout_column(layout, i);
        const char *text = header ? column->title : layout_text(layout, row, i, &buffer);
        const char *colour = header ? "1" : colours[layout_cell(layout, row, i)->mark];
        const int spare = widths[i] - km_text_width(text);
        const bool left = column->unit == KM_UNIT_TEXT;
        pad(terminal, (i ? GAP : 0) + (left ? 0 : spare));
        if (column->flags & COLUMN_PROSE && !header) {
            wrap(terminal, text, at, at);
            return;
        }
        paint(terminal, colour ? colour : "");
        if (spare < 0)
            write_cut(terminal, text, widths[i]);
        else
            fputs_unlocked(text, terminal->stream);
        paint(terminal, colour ? "0" : "");
        pad(terminal, left && i + 1 < layout->count ? spare : 0);
    }
    putc_unlocked('\n', terminal->stream);
}

static void write_table(const struct terminal *terminal, const struct table *table)
{
    struct layout layout = layout_of(table);
    int widths[MOST_COLUMNS] = {0};
    char legend[LEGEND_BYTES];
    layout_fit(&layout, terminal->width, widths);
    write_row(terminal, &layout, widths, SIZE_MAX);
    for (size_t row = 0; row < table->row_count; row++)
        write_row(terminal, &layout, widths, row);
    if (*layout_legend(&layout, legend))
        wrap(terminal, legend, 0, 0);
}

void render_text(const struct document *document, FILE *stream)
{
    const struct terminal terminal = terminal_of(stream);
    const struct block *before = NULL;
    for (size_t i = 0; i < document->block_count; i++) {
        const struct block *block = &document->blocks[i];
        if (!block_is_shown(block))
            continue;
        const bool starts_notes = block->kind == BLOCK_NOTE && before && before->kind != BLOCK_NOTE;
        if (before && before->kind != BLOCK_HEADING &&
            (block->kind == BLOCK_HEADING || block->table || before->table || starts_notes))
            fputc('\n', terminal.stream);
        before = block;
        if (block->table) {
            write_table(&terminal, block->table);
            continue;
        }
        const int indent = block->kind == BLOCK_DETAIL ? 2 : 0;
        pad(&terminal, indent);
        paint(&terminal, block->kind == BLOCK_HEADING ? "1" : "");
        if (block->unbroken)
            fprintf(terminal.stream, "%s\n", block->text);
        else
            wrap(&terminal, block->text, indent, indent + 2);
        paint(&terminal, block->kind == BLOCK_HEADING ? "0" : "");
    }
}
