#include "views/render/layout.h"

#include <string.h>

#include "model/unknown.h"
#include "support/text.h"

/* What stands before a number, in this order. */
enum sign { SIDES = 0, ORIGINS = KM_ROUGH + 1, CYCLES = ORIGINS + KM_ORIGINS, SIGNS };

static const struct {
    const char *text, *meaning;
} signs[SIGNS] = {
    [SIDES + KM_AT_LEAST] = {">=", "at least"},
    [SIDES + KM_AT_MOST] = {"<=", "at most"},
    [SIDES + KM_ROUGH] = {"<>", "may be more or less"},
    [ORIGINS + KM_DERIVED] = {"~", "derived from other counters"},
    [ORIGINS + KM_FROM_SHAPES] = {"#", "from the shapes of tensors"},
    [ORIGINS + KM_DECLARED] = {"*", "from declared counts"},
    [ORIGINS + KM_ASSUMED] = {"?", "rests on an assumption"},
    [ORIGINS + KM_PREDICTED] = {"->", "predicted"},
    [CYCLES] = {"^", "in cycles, since the clocks differed"},
};

/* Of a bound, it matters little that it was derived. */
unsigned cell_signs(const struct cell *cell)
{
    const bool tells_origin = !cell->side || cell->origin > KM_DERIVED;
    if (cell->text || !km_known(cell->value))
        return 0;
    return 1U << (SIDES + cell->side) | (tells_origin ? 1U << (ORIGINS + cell->origin) : 0) |
           (cell->mark == MARK_CYCLES ? 1U << CYCLES : 0);
}

bool block_is_shown(const struct block *block)
{
    return block->table ? !block->table->data_only && block->table->row_count
                        : block->kind < BLOCK_TABLE;
}

static bool is_empty(const struct cell *cell)
{
    return cell->text ? !*cell->text : !km_known(cell->value);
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
            (cell->value == first->value || (!km_known(cell->value) && !km_known(first->value)));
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
    return cell_text(layout_cell(layout, row, column), layout_column(layout, column)->unit, buffer);
}

const char *cell_text(const struct cell *cell, enum km_unit unit, struct km_shown *buffer)
{
    if (cell->text)
        return cell->text;
    const struct km_shown number = km_show(cell->value, cell->unit ? cell->unit : unit);
    char *end = buffer->text;
    for (unsigned rest = cell_signs(cell); rest; rest &= rest - 1)
        if (signs[__builtin_ctz(rest)].text)
            end = stpcpy(end, signs[__builtin_ctz(rest)].text);
    /* A share too small to show is "<0.1%", which is no lower bound. */
    const bool tiny = *number.text == '<' && cell->side;
    stpcpy(end, tiny ? (cell->side == KM_AT_MOST ? number.text + 1 : "0%") : number.text);
    return buffer->text;
}

const char *layout_legend(const struct layout *layout, char buffer[static LEGEND_BYTES])
{
    unsigned used = 0;
    for (size_t row = 0; row < layout->table->row_count; row++)
        for (size_t column = 0; column < layout->count; column++)
            used |= cell_signs(layout_cell(layout, row, column));
    return signs_legend(used, buffer);
}

const char *signs_legend(unsigned used, char buffer[static LEGEND_BYTES])
{
    char *end = buffer;
    *end = '\0';
    for (int sign = 0; sign < SIGNS; sign++)
        if (used >> sign & 1 && signs[sign].text)
            end += sprintf(end, "%s%s %s", end > buffer ? "; " : "", signs[sign].text,
                           signs[sign].meaning);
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

/* Fitting a table into a width */

/* Spare columns go before names get shorter than GOOD_NAME. */
enum { GAP = COLUMN_GAP, GOOD_NAME = 26, GOOD_LONG_NAME = 42, LEAST_NAME = 12, LEAST_PROSE = 28 };

static int least_width(const struct column *column, int width, int names)
{
    const int least = column->flags & COLUMN_PROSE ? LEAST_PROSE : names;
    return column->flags & (COLUMN_PROSE | COLUMN_ELASTIC) && width > least ? least : width;
}

static void measure(const struct layout *layout, int *widths)
{
    for (size_t column = 0; column < layout->count; column++) {
        widths[column] = km_text_width(layout_column(layout, column)->title);
        for (size_t row = 0; row < layout->table->row_count; row++) {
            struct km_shown buffer;
            const int width = km_text_width(layout_text(layout, row, column, &buffer));
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
}

static void drop_spare_columns(struct layout *layout, int *widths, int room)
{
    for (;;) {
        int needed = -GAP;
        size_t sparest = 0;
        for (size_t column = 0; column < layout->count; column++) {
            const struct column *its = layout_column(layout, column);
            needed += GAP + least_width(its, widths[column],
                                        its->flags & COLUMN_LONG ? GOOD_LONG_NAME : GOOD_NAME);
            if (layout_column(layout, column)->spare > layout_column(layout, sparest)->spare)
                sparest = column;
        }
        if (needed <= room || !layout_column(layout, sparest)->spare)
            return;
        const size_t after = --layout->count - sparest;
        memmove(&layout->columns[sparest], &layout->columns[sparest + 1],
                after * sizeof *layout->columns);
        memmove(&widths[sparest], &widths[sparest + 1], after * sizeof *widths);
    }
}

/* Takes from the widest elastic column until the table fits. */
static void narrow(const struct layout *layout, int *widths, int room)
{
    int excess = -GAP - room;
    for (size_t column = 0; column < layout->count; column++)
        excess += GAP + widths[column];
    for (; excess > 0; excess--) {
        int *widest = NULL;
        for (size_t column = 0; column < layout->count; column++)
            if (widths[column] >
                    least_width(layout_column(layout, column), widths[column], LEAST_NAME) &&
                (!widest || widths[column] > *widest))
                widest = &widths[column];
        if (!widest)
            return;
        --*widest;
    }
}

void layout_fit(struct layout *layout, int room, int widths[MOST_COLUMNS])
{
    measure(layout, widths);
    drop_spare_columns(layout, widths, room);
    narrow(layout, widths, room);
}
