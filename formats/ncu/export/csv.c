/*
 * Nsight Compute's CSV. The long form has a row for each metric of each launch, or of each summary.
 * The wide form has a row for each launch, and the GUI writes that one on its side. Columns move
 * between versions, so they are found by name.
 */
#include "formats/ncu/export/csv.h"
#include "formats/ncu/export/columns.h"
#include "formats/ncu/export/remarks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/csv_rows.h"
#include "support/text.h"

enum { MOST_GUI_BYTES = 256 << 20, MOST_GUI_CELLS = 1 << 25 };

struct csv_column {
    const char *title, *unit; /* the unit is NULL until it is known */
    const char **cells;       /* in the GUI's form, where a column is a line of the file */
    size_t count, line;
};

/* What a header row starts. */
struct csv_table {
    char delimiter;
    bool sideways, empty_row;
    struct csv_column *columns;
    struct km_heading *headings; /* of the wide form, by column */
    size_t column_count;
    size_t where[ROLES];
    struct km_index launches; /* of the long form, by their cells */
    size_t bytes, widest;     /* of the GUI's form */
    char **flow;              /* the cells of a summary that are not yet read */
    size_t flow_count;
    struct km_arena arena;
};

struct km_ncu_csv {
    struct km_rows rows;
    struct km_launches *launches;
    struct csv_table table;
    const char **cells; /* of the row in hand */
    size_t count, line;
    char *key;
};

static const char *cell(const struct km_ncu_csv *reader, enum role role)
{
    const size_t column = reader->table.where[role];
    return column < reader->count ? reader->cells[column] : "";
}

static bool has(const struct km_ncu_csv *reader, enum role role)
{
    return reader->table.where[role] != KM_NOT_FOUND;
}

/* Joins the cells of some roles in `key`, and returns the size. */
static size_t join(struct km_ncu_csv *reader, enum role first, enum role last)
{
    size_t size = 0;
    for (enum role role = first; role <= last; role++)
        size += strlen(cell(reader, role)) + 1;
    char *end = reader->key = km_resize(reader->key, size, 1);
    for (enum role role = first; role <= last; role++)
        end = stpcpy(end, cell(reader, role)) + 1;
    return size;
}

static bool start_launch(struct km_ncu_csv *reader, struct km_error *error)
{
    const char *cells[ROLES];
    for (enum role role = 0; role < ROLES; role++)
        cells[role] = cell(reader, role);
    return km_columns_describe(cells, reader->launches, error) ||
           km_fail_at(error, "line %zu", reader->line);
}

/* The long form */

static bool read_long_row(struct km_ncu_csv *reader, struct km_error *error)
{
    struct km_index *launches = &reader->table.launches;
    const size_t line = reader->line;
    const size_t count = launches->count;
    /* Names are long, and an ID and a process are enough. */
    const size_t size = join(reader, ID, has(reader, ID) ? PROCESS_ID : CAPABILITY);
    const size_t number = km_index_add(launches, reader->key, size);
    if (number + 1 < count)
        return km_fail(error, "line %zu: the rows of one launch lie apart; sort the file by %s",
                       line, has(reader, ID) ? "Process ID and ID" : "kernel and launch shape");
    if (number == count && !start_launch(reader, error))
        return false;
    if (!*cell(reader, METRIC))
        return km_remark_read(reader->launches, cell(reader, REMARK), error);
    const struct km_metric_label label = {cell(reader, SECTION), cell(reader, ITEM),
                                          cell(reader, METRIC), cell(reader, UNIT)};
    const struct km_heading *heading = km_launches_heading(reader->launches, &label, error);
    if (!heading)
        return km_fail_at(error, "line %zu", line);
    if (!has(reader, INVOCATIONS))
        return km_launches_add(reader->launches, heading, cell(reader, VALUE), line, error);
    const char *const cells[] = {cell(reader, MINIMUM), cell(reader, MAXIMUM),
                                 cell(reader, AVERAGE)};
    return km_launches_add_summary(reader->launches, heading, cells, line, error);
}

/*
 * In a summary ncu leaves cells out where a metric has no value, but still breaks its lines after
 * the usual number. So the cells are read as one flow, in which a block and a grid mark each row.
 */

static bool is_shape(const char *text)
{
    return *text == '(' && isdigit((unsigned char)text[1]) && km_text_ends(text, ")");
}

static bool flows(const struct km_ncu_csv *reader)
{
    const size_t *where = reader->table.where;
    return has(reader, INVOCATIONS) && has(reader, METRIC) && has(reader, BLOCK) &&
           where[GRID] == where[BLOCK] + 1;
}

/* Reads the row that the flow's first cells make, if they make one, and drops them. */
static bool drain(struct km_ncu_csv *reader, size_t count, struct km_error *error)
{
    struct csv_table *table = &reader->table;
    reader->cells = (const char **)table->flow;
    reader->count = count < table->column_count ? 0 : table->column_count;
    const bool ok = !is_shape(cell(reader, BLOCK)) || read_long_row(reader, error);
    for (size_t i = 0; i < count; i++)
        free(table->flow[i]);
    table->flow_count -= count;
    if (count)
        memmove(table->flow, table->flow + count, table->flow_count * sizeof *table->flow);
    return ok;
}

static bool read_flowing_row(struct km_ncu_csv *reader, struct km_error *error)
{
    struct csv_table *table = &reader->table;
    const struct km_rows *rows = &reader->rows;
    for (size_t i = 0; i < rows->count || i < table->column_count; i++) {
        if (table->flow_count == KM_MOST_ROW_CELLS)
            return km_fail(
                error,
                "line %zu: the rows before it have no block and grid; export the report again",
                rows->lines->number);
        char **last = KM_APPEND(table->flow, table->flow_count);
        *last = km_format("%s", i < rows->count ? rows->cells[i] : "");
        if (table->flow_count <= table->where[GRID] || !is_shape(*last) || !is_shape(last[-1]))
            continue;
        if (!drain(reader, table->flow_count - table->where[GRID] - 1, error))
            return false;
        reader->line = rows->lines->number;
    }
    return true;
}

/* The wide form */

/* Takes units from the titles, or from the row in hand. */
static bool read_units(struct km_ncu_csv *reader, bool from_row, struct km_error *error)
{
    struct csv_table *table = &reader->table;
    table->headings =
        km_arena_alloc(&table->arena, table->column_count + 1, sizeof *table->headings);
    for (size_t i = 0; i < table->column_count; i++) {
        struct csv_column *column = &table->columns[i];
        const char *in_row = from_row && i < reader->count ? reader->cells[i] : "";
        const struct km_metric_label label = {"", "", column->title,
                                              column->unit ? column->unit : in_row};
        if (!strchr(column->title, '_') || strchr(column->title, ' ') || strchr(column->title, '/'))
            continue;
        if (!km_heading_init(reader->launches, &label, &table->headings[i], error))
            return km_fail_at(error, "line %zu", column->line ? column->line : reader->line);
        table->headings[i].line = column->line;
    }
    return true;
}

static bool read_wide_row(struct km_ncu_csv *reader, struct km_error *error)
{
    const struct km_row row = {reader->cells, reader->table.headings, reader->count, reader->line};
    return start_launch(reader, error) && km_launches_add_row(reader->launches, &row, error);
}

/* Tables */

static struct csv_column *add_column(struct csv_table *table, const char *text)
{
    struct csv_column *column = KM_APPEND(table->columns, table->column_count);
    char *title = km_arena_format(&table->arena, "%s", text);
    char *bracket = strrchr(title, '[');
    if (bracket && bracket > title && bracket[-1] == ' ' && km_text_ends(bracket, "]")) {
        bracket[-1] = bracket[strlen(bracket) - 1] = '\0';
        column->unit = bracket + 1;
    }
    /* A metric's name has lower-case letters, unless the whole header was put in capitals. */
    if (!strpbrk(title, "abcdefghijklmnopqrstuvwxyz") && strstr(title, "__"))
        for (char *at = title; *at; at++)
            *at = (char)tolower((unsigned char)*at);
    column->title = title;
    return column;
}

static bool find_roles(struct km_ncu_csv *reader, struct km_error *error)
{
    struct csv_table *table = &reader->table;
    const char **titles = km_arena_alloc(&table->arena, table->column_count + 1, sizeof *titles);
    bool bracketed = false;
    for (size_t i = 0; i < table->column_count; i++) {
        titles[i] = table->columns[i].title;
        bracketed |= table->columns[i].unit != NULL;
    }
    if (!km_columns_find(titles, table->column_count, table->where, error))
        return false;
    const bool titles_have_units = table->sideways || (bracketed && !has(reader, METRIC));
    return !titles_have_units || read_units(reader, false, error);
}

static bool keep_sideways_row(struct km_ncu_csv *reader, struct km_error *error)
{
    struct csv_table *table = &reader->table;
    const struct km_rows *rows = &reader->rows;
    table->bytes += rows->size + sizeof *table->columns;
    table->widest = table->column_count ? table->widest : rows->count - 1;
    if (table->bytes > MOST_GUI_BYTES || table->widest * table->column_count > MOST_GUI_CELLS)
        return km_fail(error,
                       "is past the limit for the GUI's form; use `ncu --import REPORT --csv "
                       "--page raw`, or give the report itself");
    if (rows->count - 1 > table->widest)
        return km_fail(error,
                       "line %zu has more values than there are launches; put quotes around "
                       "those that hold \"%c\"",
                       rows->lines->number, table->delimiter);
    struct csv_column *column = add_column(table, rows->cells[0]);
    column->line = rows->lines->number;
    column->count = rows->count - 1;
    column->cells = km_arena_alloc(&table->arena, rows->count, sizeof *column->cells);
    for (size_t i = 1; i < rows->count; i++)
        column->cells[i - 1] =
            km_arena_copy(&table->arena, rows->cells[i], strlen(rows->cells[i]) + 1, 1);
    return true;
}

static bool read_sideways(struct km_ncu_csv *reader, struct km_error *error)
{
    struct csv_table *table = &reader->table;
    reader->count = table->column_count;
    reader->cells = km_arena_alloc(&table->arena, reader->count + 1, sizeof *reader->cells);
    bool ok = find_roles(reader, error);
    for (size_t launch = 0; ok && launch < table->widest; launch++) {
        for (size_t i = 0; i < reader->count; i++)
            reader->cells[i] =
                launch < table->columns[i].count ? table->columns[i].cells[launch] : "";
        ok = !*cell(reader, KERNEL) || read_wide_row(reader, error);
    }
    return ok;
}

static void free_table(struct csv_table *table)
{
    for (size_t i = 0; i < table->flow_count; i++)
        free(table->flow[i]);
    free(table->flow);
    free(table->columns);
    km_index_free(&table->launches);
    km_arena_free(&table->arena);
    *table = (struct csv_table){0};
}

bool km_ncu_csv_end(struct km_ncu_csv *reader, struct km_error *error)
{
    const bool ok = (!reader->table.sideways || read_sideways(reader, error)) &&
                    drain(reader, reader->table.flow_count, error) &&
                    km_launches_end_table(reader->launches, error);
    free_table(&reader->table);
    return ok;
}

static bool is_launch_row(const struct km_ncu_csv *reader)
{
    const bool shaped = !has(reader, METRIC) || !has(reader, BLOCK) || *cell(reader, BLOCK) == '(';
    return *cell(reader, KERNEL) &&
           (!has(reader, ID) || isdigit((unsigned char)*cell(reader, ID))) &&
           (!has(reader, INVOCATIONS) || *cell(reader, INVOCATIONS)) && shaped;
}

static bool read_row(struct km_ncu_csv *reader, struct km_error *error)
{
    struct csv_table *table = &reader->table;
    if (table->column_count && !table->sideways && flows(reader))
        return read_flowing_row(reader, error);
    const size_t line = reader->line = reader->rows.lines->number;
    reader->cells = reader->rows.cells;
    reader->count = reader->rows.count;
    if (table->sideways)
        return keep_sideways_row(reader, error);
    if (!table->column_count) {
        for (size_t i = 0; i < reader->count; i++)
            add_column(table, reader->cells[i]);
        return find_roles(reader, error);
    }
    const size_t least = has(reader, VALUE) ? table->where[VALUE] + 1 : table->column_count;
    reader->launches->cut |= reader->rows.lines->unended && reader->count < least &&
                             isdigit((unsigned char)*cell(reader, ID));
    const bool lacks_units = !has(reader, METRIC) && !table->headings;
    if (lacks_units && !*cell(reader, KERNEL) && reader->count > 1)
        return read_units(reader, true, error);
    if (has(reader, ITEM) && reader->count <= table->where[ITEM] && !is_launch_row(reader))
        return true; /* a table of a section's own, such as that of NUMA nodes */
    if (reader->count > table->column_count &&
        (!has(reader, ID) || isdigit((unsigned char)*cell(reader, ID))))
        return km_fail(error,
                       "line %zu has more cells than the header; put quotes around those that "
                       "hold \"%c\"",
                       line, table->delimiter);
    if (!is_launch_row(reader)) {
        /* A line of few cells is the job's own output, and no launch is lost with it. */
        if (2 * reader->count > table->column_count && !reader->launches->strays++)
            reader->launches->first_stray = line;
        return true;
    }
    /* Pascal's units are all empty, and so is their row. */
    if (lacks_units && !table->empty_row)
        return km_fail(error,
                       "line %zu: the row of units under the header is missing; export the "
                       "report again",
                       line);
    if (lacks_units && !read_units(reader, false, error))
        return false;
    return has(reader, METRIC) ? read_long_row(reader, error) : read_wide_row(reader, error);
}

struct km_ncu_csv *km_ncu_csv_create(struct km_line_reader *lines, struct km_launches *launches)
{
    struct km_ncu_csv *reader = km_alloc(1, sizeof *reader);
    reader->rows.lines = lines;
    reader->launches = launches;
    return reader;
}

void km_ncu_csv_destroy(struct km_ncu_csv *reader)
{
    free_table(&reader->table);
    km_rows_free(&reader->rows);
    free(reader->key);
    free(reader);
}

void km_ncu_csv_start(struct km_ncu_csv *reader, char delimiter, bool sideways)
{
    reader->table = (struct csv_table){delimiter, sideways};
}

/* ncu's messages start with "==". */
bool km_ncu_csv_line(struct km_ncu_csv *reader, struct km_error *error)
{
    struct km_rows *rows = &reader->rows;
    const bool has_text = *rows->lines->line;
    if (km_text_starts(rows->lines->line, "=="))
        return true;
    if (!km_rows_split(rows, reader->table.delimiter)) {
        reader->launches->cut = true;
        return true;
    }
    reader->table.empty_row |= !rows->count && has_text;
    return !rows->count || read_row(reader, error);
}
