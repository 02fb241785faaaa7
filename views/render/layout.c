#include <math.h>
#include <string.h>

#include "support/text.h"
#include "views/render/render.h"

static const struct {
    const char *sign, *meaning;
} marks[] = {
    [MARK_NONE] = {""},
    [MARK_DERIVED] = {"~", "derived from other counters"},
    [MARK_DECLARED] = {"*", "from declared counts"},
    [MARK_AT_LEAST] = {">=", "at least"},
    [MARK_CYCLES] = {"^", "in cycles, since the clocks differed"},
    [MARK_GOOD] = {""},
    [MARK_BAD] = {""},
};

bool block_is_shown(const struct block *block)
{
    return block->table ? !block->table->data_only && block->table->row_count
                        : block->kind < BLOCK_TABLE;
}

static bool is_empty(const struct cell *cell)
{
    return cell->text ? !*cell->text : isnan(cell->value);
}

static bool is_worth_showing(const struct table *table, size_t column)
{
    const unsigned flags = table->columns[column].flags;
    if (!table->columns[column].title || !(flags & (COLUMN_IF_KNOWN | COLUMN_IF_VARIED)))
        return table->columns[column].title != NULL;
    for (size_t row = 0; row < table->row_count; row++) {
        const struct cell *first = &table->cells[column];
        const struct cell *cell = &table->cells[row * table->column_count + column];
        const bool same =
            km_text_equal(cell->text, first->text) &&
            (cell->value == first->value || (isnan(cell->value) && isnan(first->value)));
        if (flags & COLUMN_IF_VARIED ? !same : !is_empty(cell))
            return true;
    }
    return false;
}

struct layout layout_of(const struct table *table)
{
    struct layout layout = {table};
    for (size_t column = 0; column < table->column_count && layout.count < MOST_COLUMNS; column++)
        if (is_worth_showing(table, column))
            layout.columns[layout.count++] = column;
    return layout;
}

const struct column *layout_column(const struct layout *layout, size_t column)
{
    return &layout->table->columns[layout->columns[column]];
}

const struct cell *layout_cell(const struct layout *layout, size_t row, size_t column)
{
    return &layout->table->cells[row * layout->table->column_count + layout->columns[column]];
}

const char *layout_text(const struct layout *layout, size_t row, size_t column,
                        struct km_shown *buffer)
{
    const struct cell *cell = layout_cell(layout, row, column);
    if (cell->text)
        return cell->text;
    const struct km_shown number =
        km_show(cell->value, cell->unit ? cell->unit : layout_column(layout, column)->unit);
    const bool signed_already = isnan(cell->value) || *number.text == '<';
    stpcpy(stpcpy(buffer->text, signed_already ? "" : marks[cell->mark].sign), number.text);
    return buffer->text;
}

const char *layout_legend(const struct layout *layout, char buffer[static 128])
{
    bool used[KM_COUNT(marks)] = {0};
    for (size_t row = 0; row < layout->table->row_count; row++)
        for (size_t column = 0; column < layout->count; column++)
            used[layout_cell(layout, row, column)->mark] |=
                !isnan(layout_cell(layout, row, column)->value);
    char *end = buffer;
    *end = '\0';
    for (size_t mark = 0; mark < KM_COUNT(marks); mark++)
        if (used[mark] && marks[mark].meaning)
            end += sprintf(end, "%s%s %s", end > buffer ? "; " : "", marks[mark].sign,
                           marks[mark].meaning);
    return buffer;
}

void write_escaped(FILE *stream, const char *text, const char *special,
                   const char *const *replacements)
{
    while (*text) {
        const size_t plain = strcspn(text, special);
        fwrite_unlocked(text, 1, plain, stream);
        text += plain;
        if (*text)
            fputs_unlocked(replacements[strchr(special, *text++) - special], stream);
    }
}
