/* Titles have changed with nearly every version, and only newer ones name their units. */
#include "formats/nsys/table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/printed.h"
#include "support/text.h"

#define NANOSECONDS 1e-9

static const struct {
    const char *title;
    enum km_stat stat;
    double unit; /* if the title names none */
} titles[] = {
    {"Time", KM_STAT_SHARE, 1},
    {"Instances", KM_STAT_COUNT, 1},
    {"Count", KM_STAT_COUNT, 1},
    {"Operations", KM_STAT_COUNT, 1},
    {"Total Time", KM_STAT_TOTAL, NANOSECONDS},
    {"Avg", KM_STAT_MEAN, NANOSECONDS},
    {"Average", KM_STAT_MEAN, NANOSECONDS},
    {"KAvg", KM_STAT_MEAN, NANOSECONDS},
    {"Min", KM_STAT_MIN, NANOSECONDS},
    {"Minimum", KM_STAT_MIN, NANOSECONDS},
    {"KMin", KM_STAT_MIN, NANOSECONDS},
    {"Max", KM_STAT_MAX, NANOSECONDS},
    {"Maximum", KM_STAT_MAX, NANOSECONDS},
    {"KMax", KM_STAT_MAX, NANOSECONDS},
    {"Total", KM_STAT_SIZE, 1024},
    {"Bytes", KM_STAT_SIZE, 1},
    {"Start", KM_STAT_START, NANOSECONDS},
    {"Duration", KM_STAT_DURATION, NANOSECONDS},
    {"Throughput", KM_STAT_THROUGHPUT, NAN},
    {"Reg/Trd", KM_STAT_REGISTERS, 1},
    {"StcSMem", KM_STAT_STATIC, 1},
    {"DymSMem", KM_STAT_DYNAMIC, 1},
    {"GrdX", KM_STAT_GRID, 1},
    {"GrdY", KM_STAT_GRID + 1, 1},
    {"GrdZ", KM_STAT_GRID + 2, 1},
    {"BlkX", KM_STAT_BLOCK, 1},
    {"BlkY", KM_STAT_BLOCK + 1, 1},
    {"BlkZ", KM_STAT_BLOCK + 2, 1},
    {"Name", KM_STAT_NAME},
    {"Kernel Name", KM_STAT_NAME},
    {"Operation", KM_STAT_OPERATION},
    {"Category", KM_STAT_CATEGORY},
    {"Device", KM_STAT_DEVICE},
    {"GridXYZ", KM_STAT_GRID_XYZ},
    {"BlockXYZ", KM_STAT_BLOCK_XYZ},
    {"SrcMemKd", KM_STAT_FROM},
    {"DstMemKd", KM_STAT_TO},
    {"Source", KM_STAT_FOREIGN},
    {"Range", KM_STAT_FOREIGN},
};

static double unit_of(const char *text)
{
    static const struct {
        const char *text;
        double unit;
    } units[] = {{"%)", 1},       {"ns)", 1e-9},        {"nsec)", 1e-9},
                 {"us)", 1e-6},   {"\xce\xbcs)", 1e-6}, {"\xc2\xb5s)", 1e-6},
                 {"usec)", 1e-6}, {"ms)", 1e-3},        {"msec)", 1e-3},
                 {"s)", 1},       {"sec)", 1},          {"B)", 1},
                 {"KB)", 1e3},    {"MB)", 1e6},         {"GB)", 1e9},
                 {"KiB)", 1024},  {"MiB)", 1 << 20},    {"GiB)", 1 << 30},
                 {"MB/s)", 1e6}};
    for (size_t i = 0; i < KM_COUNT(units); i++)
        if (strcasecmp(text, units[i].text) == 0)
            return units[i].unit;
    return NAN;
}

static void read_title(struct km_stats_table *table, const char *title, size_t column)
{
    const char *bracket = strchrnul(title, '(');
    const size_t length =
        (size_t)(bracket - title) - (*bracket && bracket > title && bracket[-1] == ' ');
    for (size_t i = 0; i < KM_COUNT(titles); i++) {
        const enum km_stat stat = titles[i].stat;
        if (strlen(titles[i].title) != length || strncasecmp(title, titles[i].title, length) != 0)
            continue;
        table->has[stat] = true;
        table->where[stat] = column;
        table->units[stat] = *bracket ? unit_of(bracket + 1) : titles[i].unit;
    }
}

static bool is_header(const char *line)
{
    return (strcasestr(line, "Total") || strcasestr(line, "Duration") ||
            strcasestr(line, "KAvg")) &&
           (strcasestr(line, "Min") || strcasestr(line, "CorrI") || strcasestr(line, "Instances"));
}

/* Pasting may leave a single space between titles, so those of two words are known. */
static char *end_of_title(char *title)
{
    static const char *const pairs[] = {"Total Time", "Num Calls", "Kernel Name", "API Name"};
    char *end = title + strcspn(title, " |");
    for (size_t i = 0; i < KM_COUNT(pairs); i++)
        if (km_text_starts(title, pairs[i]))
            end = title + strlen(pairs[i]);
    end += km_text_starts(end, " (");
    return end + strcspn(end, " |");
}

static void start_table(struct km_stats_table *table, char *line)
{
    const char *delimiter = strpbrk(line, ",;\t");
    memset(table->has, 0, sizeof table->has);
    table->number++;
    table->ruler.count = table->column_count = 0;
    table->delimiter = delimiter ? *delimiter : '\0';
    if (delimiter && km_rows_split(&table->rows, table->delimiter))
        for (; table->column_count < table->rows.count; table->column_count++)
            read_title(table, table->rows.cells[table->column_count], table->column_count);
    while (!delimiter && *(line += strspn(line, " |")) &&
           table->column_count < KM_MOST_RULED_COLUMNS) {
        char *title = line;
        line = end_of_title(title);
        if (*line)
            *line++ = '\0';
        read_title(table, title, table->column_count++);
    }
}

/* Pasting may have spoilt the columns. The last one, which is the name, takes what is left. */
static void split_words(char *line, const char **cells, size_t count)
{
    for (size_t i = 0; i + 1 < count; i++) {
        cells[i] = line += strspn(line, " \t|");
        line += strcspn(line, " \t|");
        if (*line)
            *line++ = '\0';
    }
    cells[count - 1] = km_text_trim(line);
}

/* A number such as 1.234 has decimals if its unit is scaled, and thousands if that is the least. */
static bool read_numbers(struct km_stats_table *table)
{
    for (enum km_stat stat = 0; stat < KM_STAT_NAME; stat++) {
        struct km_printed number = {NAN};
        const double unit = table->units[stat];
        const char *rest = *table->texts[stat] ? km_printed_read(table->texts[stat], &number) : "";
        if (!rest || (*rest && strcmp(rest, "%") != 0) || number.value < 0)
            return false;
        if (number.mark)
            table->mark = number.mark;
        const bool is_time =
            stat >= KM_STAT_TOTAL && stat <= KM_STAT_DURATION && stat != KM_STAT_SIZE;
        const bool is_whole = unit == (is_time ? NANOSECONDS : 1);
        if (number.doubt && !is_whole && (!table->mark || table->mark == number.doubt))
            number.value /= 1000;
        table->numbers[stat] = number.value * unit;
    }
    return true;
}

static bool take_cells(struct km_stats_table *table, const char *const *cells, size_t count)
{
    for (enum km_stat stat = 0; stat < KM_STATS; stat++)
        table->texts[stat] =
            table->has[stat] && table->where[stat] < count ? cells[table->where[stat]] : "";
    return read_numbers(table) && (*table->texts[KM_STAT_NAME] || *table->texts[KM_STAT_OPERATION]);
}

/* Only a trace leaves such cells empty. In a summary, an empty one shows that the columns have
 * shifted.
 */
static bool read_row(struct km_stats_table *table, char *line)
{
    const char *cells[KM_MOST_RULED_COLUMNS];
    const size_t count = table->column_count;
    if (table->delimiter)
        return km_rows_split(&table->rows, table->delimiter) && table->rows.count <= count &&
               take_cells(table, table->rows.cells, table->rows.count);
    free(table->ruled);
    table->ruled = km_checked(strdup(line));
    bool fits = table->ruler.count == count && km_ruler_split(&table->ruler, table->ruled, cells);
    for (enum km_stat stat = 0; fits && !table->has[KM_STAT_START] && stat < KM_STATS; stat++)
        fits = !table->has[stat] || *cells[table->where[stat]];
    if (fits && take_cells(table, cells, count))
        return true;
    split_words(line, cells, count);
    return take_cells(table, cells, count);
}

/* A row starts with a number, unless the columns of a CSV were moved. A text's table ends at prose.
 */
bool km_stats_next(struct km_stats_table *table)
{
    struct km_line_reader *lines = table->rows.lines;
    while (km_next_line(lines)) {
        if (!lines->labelled && km_label_length(lines->line) && is_header(lines->line))
            km_sort_lines_by_label(lines);
        const char *start = lines->line + strspn(lines->line, " \t|\",;");
        const bool is_numbered = isdigit((unsigned char)*start);
        if (!*start || km_ruler_read(lines->line, &table->ruler))
            continue;
        if (!is_numbered && is_header(start) && !strpbrk(start, "<0123456789")) {
            start_table(table, lines->line);
        } else if (!is_numbered && !table->delimiter) {
            table->column_count = 0;
        } else if (table->column_count && (is_numbered || strchr(start, table->delimiter))) {
            table->damaged = !read_row(table, lines->line);
            if (!table->damaged || is_numbered || table->rows.count == table->column_count)
                return true;
        }
    }
    return false;
}

void km_stats_free(struct km_stats_table *table)
{
    km_rows_free(&table->rows);
    free(table->ruled);
}
