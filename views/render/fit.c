/* Fitting a table into a width. */
#include <string.h>

#include "support/text.h"
#include "views/render/render.h"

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
