#include "views/render/markup.h"

static void write_within(const struct markup *markup, const struct around *around, const char *text,
                         FILE *stream)
{
    fputs_unlocked(around->before, stream);
    markup->write_text(stream, text);
    fputs_unlocked(around->after, stream);
}

static void write_row(const struct markup *markup, const struct layout *layout, size_t row,
                      FILE *stream)
{
    const bool head = row == SIZE_MAX;
    fputs_unlocked(head ? markup->head.before : markup->row.before, stream);
    for (size_t i = 0; i < layout->count; i++) {
        struct km_shown buffer;
        const struct column *column = layout_column(layout, i);
        fputs_unlocked(i ? markup->between_cells : "", stream);
        write_within(markup,
                     &(head ? markup->head_cells : markup->cells)[column->unit != KM_UNIT_TEXT],
                     head ? column->title : layout_text(layout, row, i, &buffer), stream);
    }
    fputs_unlocked(head ? markup->head.after : markup->row.after, stream);
}

static void write_table(const struct markup *markup, const struct table *table, FILE *stream)
{
    struct layout layout = layout_of(table);
    char legend[LEGEND_BYTES];
    fputs(markup->table.before, stream);
    write_row(markup, &layout, SIZE_MAX, stream);
    if (markup->after_head)
        markup->after_head(stream, &layout);
    for (size_t row = 0; row < table->row_count; row++)
        write_row(markup, &layout, row, stream);
    fputs(markup->table.after, stream);
    if (*layout_legend(&layout, legend))
        write_within(markup, &markup->legend, legend, stream);
}

void render_markup(const struct markup *markup, const struct document *document, FILE *stream)
{
    for (size_t i = 0; i < document->block_count; i++) {
        const struct block *block = &document->blocks[i];
        if (!block_is_shown(block))
            continue;
        if (block->table)
            write_table(markup, block->table, stream);
        else
            write_within(markup, &markup->blocks[block->kind], block->text, stream);
    }
}
