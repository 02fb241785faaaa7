#include "views/render/csv.h"

#include <string.h>

#include "model/unknown.h"
#include "views/render/layout.h"

/* Long names are most of a large table, and libcsv would write them a locked byte at a time. */
static void write_text(FILE *stream, const char *text)
{
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    fputs_unlocked(quote, stream);
    /* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
    if (*text && strchr("=+-@", *text))
        putc_unlocked('\'', stream);
    write_escaped(stream, text, "\"", (const char *[]){"\"\""});
    fputs_unlocked(quote, stream);
}

/* "fraction_of_roof:derived:at_least utilisation:stated:at_least" */
static void write_standings(FILE *stream, const struct table *table, const struct cell *cells)
{
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        const struct cell *cell = &cells[i];
        if (!table->columns[i].key || !needs_standing(cell->origin, cell->side))
            continue;
        fprintf(stream, "%s%s:%s:%s", separator, table->columns[i].key,
                cell->origin ? km_origin_name(cell->origin) : "", km_side_name(cell->side));
        separator = " ";
    }
}

static void write_row(FILE *stream, const struct table *table, const struct cell *cells)
{
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].key || table->columns[i].flags & COLUMN_NOT_CSV)
            continue;
        fputs_unlocked(separator, stream);
        separator = ",";
        if (!cells)
            fputs_unlocked(table->columns[i].key, stream);
        else if (cells[i].text)
            write_text(stream, cells[i].text);
        else if (km_known(cells[i].value))
            fputs_unlocked(km_show_exact(cells[i].value).text, stream);
    }
    if (table->has_figures)
        fputs_unlocked(cells ? "," : ",standing", stream);
    if (table->has_figures && cells)
        write_standings(stream, table, cells);
    putc_unlocked('\n', stream);
}

void render_csv(const struct document *document, FILE *stream)
{
    const struct table *table = document->data;
    if (!table)
        return;

    write_row(stream, table, NULL);
    for (size_t row = 0; row < table->row_count; row++)
        write_row(stream, table, &table->cells[row * table->column_count]);
}
