#include "views/document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"

void document_say(struct document *document, enum block_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = km_text_vformat(&document->arena, format, arguments);
    va_end(arguments);
    *KM_APPEND(document->blocks, document->block_count) = (struct block){kind, text, NULL};
}

void document_command(struct document *document, const char *command)
{
    document_say(document, BLOCK_DETAIL, "%s", command);
    document->blocks[document->block_count - 1].unbroken = true;
}

const char *document_hint(const struct document *document, const char *code)
{
    const char *hint = document->audience.hint ? document->audience.hint(code) : NULL;
    return hint ? hint : "";
}

const char *document_hinted(struct document *document, const char *text, const char *code)
{
    const char *hint = document_hint(document, code);
    /* One that starts a sentence needs a space. */
    return *hint ? document_join(document, text, *hint == ';' ? "" : " ", hint) : text;
}

struct block *document_record(struct document *document, enum record_list list, const char *code,
                              const struct km_result *kernel, const char *format, ...)
{
    static const enum block_kind kinds[LISTS] = {BLOCK_NOTE, BLOCK_NOTE, BLOCK_LINE, BLOCK_DETAIL,
                                                 BLOCK_NOTE};
    va_list arguments;
    va_start(arguments, format);
    const char *text = km_text_vformat(&document->arena, format, arguments);
    va_end(arguments);
    text = document_hinted(document, text, code);
    struct block *block = KM_APPEND(document->blocks, document->block_count);
    *block = (struct block){kinds[list],   text, NULL, list, code, kernel ? &kernel->index : NULL,
                            kernel != NULL};
    return block;
}

const char *document_text(struct document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = km_text_vformat(&document->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *document_join(struct document *document, const char *text, const char *between,
                          const char *more)
{
    return text ? document_text(document, "%s%s%s", text, between, more) : more;
}

struct table *document_table(struct document *document, const char *key,
                             const struct column *columns, size_t column_count)
{
    struct table *table = km_arena_alloc(&document->arena, 1, sizeof *table);
    *table = (struct table){.key = key, .columns = columns, .column_count = column_count};
    *KM_APPEND(document->blocks, document->block_count) = (struct block){BLOCK_TABLE, NULL, table};
    if (!document->data)
        document->data = table;
    return table;
}

struct table *document_part(struct document *document, struct table *table, const char *heading,
                            const char *key, const struct column *columns, size_t column_count)
{
    if (table && !document->audience.people)
        return table;
    document_say(document, BLOCK_HEADING, "%s", heading);
    return document_table(document, key, columns, column_count);
}

void table_add(struct table *table, const struct cell *cells)
{
    const size_t row_bytes = table->column_count * sizeof *cells;
    table->cells = km_grow(table->cells, table->row_count, row_bytes);
    memcpy(table->cells + table->row_count++ * table->column_count, cells, row_bytes);
    for (size_t i = 0; i < table->column_count; i++)
        table->has_figures |= cells[i].is_figure;
}

void document_free(struct document *document)
{
    for (size_t i = 0; i < document->block_count; i++)
        if (document->blocks[i].table)
            free(document->blocks[i].table->cells);
    free(document->blocks);
    free(document->taken);
    km_arena_free(&document->arena);
    *document = (struct document){document->audience};
}

struct cell text_cell(const char *text)
{
    return (struct cell){.text = text, .value = NAN};
}

struct cell number_cell(double value)
{
    return (struct cell){.value = isfinite(value) ? value : NAN};
}

struct cell count_cell(int value)
{
    return number_cell(value < 0 ? NAN : (double)value);
}

struct cell unit_cell(double value, enum km_unit unit)
{
    struct cell cell = number_cell(value);
    cell.unit = (unsigned char)unit;
    return cell;
}

struct cell members_cell(struct document *document, const struct km_named *members, size_t most)
{
    struct km_named *copy = km_arena_alloc(&document->arena, most + 1, sizeof *copy);
    for (size_t i = 0; i < most && members[i].name; i++)
        copy[i] =
            (struct km_named){document_text(document, "%s", members[i].name), members[i].value};
    return (struct cell){.members = copy, .value = NAN};
}

struct cell figure_cell(struct km_figure figure)
{
    return unit_figure_cell(figure, 0);
}

struct cell unit_figure_cell(struct km_figure figure, enum km_unit unit)
{
    struct cell cell = unit_cell(figure.value, unit);
    cell.is_figure = true;
    cell.origin = km_known(cell.value) ? (unsigned char)figure.origin : KM_UNMEASURED;
    cell.side = km_known(cell.value) ? (unsigned char)figure.side : KM_EXACT;
    return cell;
}

bool needs_standing(enum km_origin origin, enum km_side side)
{
    return origin > KM_STATED || side != KM_EXACT;
}

struct cell marked(struct cell cell, enum cell_mark mark)
{
    cell.mark = (unsigned char)mark;
    return cell;
}
