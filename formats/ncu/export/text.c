/*
 * Nsight Compute's plain text. Each launch or summary has a heading and then tables:
 *
 *     [100] app@127.0.0.1
 *       scale(float *) (64, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 9.0
 *         Section: GPU Speed Of Light Throughput
 *         ----------- ----------- ------------
 *         Metric Name Metric Unit Metric Value
 *         ----------- ----------- ------------
 *         Duration             us       100.00
 *
 * Old versions print a date in place of the shape, and no titles. The raw page has no sections.
 * Pasting and grep spoil the columns, so a row that does not fit them is read word by word.
 */
#include "formats/ncu/export/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/ncu/export/columns.h"
#include "formats/ncu/export/remarks.h"
#include "formats/ncu/export/units.h"
#include "formats/ruler.h"
#include "model/device.h"
#include "model/unknown.h"
#include "support/text.h"

enum { LONGEST_TEXT = 1 << 16, ROW_CELLS = 5, SHORT = 256, OLD_NAME_WIDTH = 50 };

/* A text that outlasts its line. What does not fit is left off. */
struct kept {
    char text[LONGEST_TEXT];
    size_t length;
};

struct km_ncu_text {
    struct km_line_reader *lines;
    struct km_launches *launches;
    char process_id[SHORT], process[SHORT], device[SHORT];
    char section[SHORT], first_section[SHORT], item[SHORT];
    struct kept ranges;
    struct kept remark; /* the paragraph so far */
    enum { NO_RANGES, OF_LAUNCH, OF_SUMMARIES } listing;
    bool ranges_used; /* by a summary, so that the next range starts another list */
    struct km_held *launch;
    struct km_ruler ruler; /* of no columns outside a table of metrics */
    bool after_rule, after_titles, has_rows;
    bool is_open; /* a rule is yet to close the table */
    struct kept row[ROW_CELLS];
    size_t row_line, row_count; /* a row waits for the lines that it may wrap to */
    bool name_is_full;
};

struct km_ncu_text *km_ncu_text_create(struct km_line_reader *lines, struct km_launches *launches)
{
    struct km_ncu_text *reader = km_alloc(1, sizeof *reader);
    reader->lines = lines;
    reader->launches = launches;
    return reader;
}

void km_ncu_text_destroy(struct km_ncu_text *reader)
{
    free(reader);
}

static void append(struct kept *kept, const char *separator, const char *text)
{
    const size_t length = strlen(separator) + strlen(text);
    if (!*text || kept->length + length >= sizeof kept->text)
        return;
    const char *end =
        stpcpy(stpcpy(kept->text + kept->length, kept->length ? separator : ""), text);
    kept->length = (size_t)(end - kept->text);
}

static void clear(struct kept *kept)
{
    kept->length = 0;
    *kept->text = '\0';
}

/* Headings */

static char *last_of(const char *text, const char *words)
{
    char *last = NULL;
    for (char *at; (at = strstr(text, words)); text = at + 1)
        last = at;
    return last;
}

/* Cuts ", Stream 7" and all that follows it from a heading, and returns the number. */
static const char *cut_field(char *heading, const char *words)
{
    char *at = last_of(heading, words);
    if (!at || !isdigit((unsigned char)at[strlen(words)]))
        return "";
    *at = '\0';
    return at + strlen(words);
}

/* The last field of a heading if it ends with these words, which are cut off it too. */
static const char *cut_last(char *heading, const char *ending)
{
    char *at = last_of(heading, ", ");
    if (!at || !km_text_ends(at, ending) || !isdigit((unsigned char)at[2]))
        return "";
    at[strlen(at) - strlen(ending)] = '\0';
    *at = '\0';
    return at + 2;
}

static bool is_process(const char *line)
{
    return *line == '[' && km_label_length(line) && strchr(line, '@') &&
           !strpbrk(strchr(line, '@'), " ,");
}

static bool is_launch(const char *line)
{
    return (strstr(line, ", Context ") && strstr(line, ", Stream ")) ||
           strstr(line, ", Invocations ") ||
           (strstr(line, ", Grid Size ") && strstr(line, " invoc"));
}

static bool is_gpu(const char *line)
{
    const size_t digits = km_text_starts(line, "Device ") ? strspn(line + 7, "0123456789") : 0;
    return digits && (!line[7 + digits] || km_text_starts(line + 7 + digits, ", CC "));
}

bool km_is_ncu_heading(const char *line)
{
    return is_process(line) || is_launch(line);
}

static void read_process(struct km_ncu_text *reader, char *line)
{
    char *name = line + km_label_length(line);
    name[strcspn(name, "@")] = '\0';
    snprintf(reader->process, SHORT, "%s", name);
    snprintf(reader->process_id, SHORT, "%.*s", (int)strcspn(line + 1, "]"), line + 1);
    reader->launch = NULL;
}

/* A summary for each GPU has "Device 0, CC 8.6" on a line of its own, and then its attributes. */
static void read_gpu(struct km_ncu_text *reader, char *line)
{
    reader->launch = km_launches_start(reader->launches);
    reader->launch->is_gpu = true;
    reader->launch->gpu.compute_capability = km_capability_parse(cut_field(line, ", CC "));
    snprintf(reader->device, SHORT, "%s", line + strlen("Device "));
}

/* Cuts " (64, 1, 1)x(256, 1, 1)" from a heading. */
static void cut_shape(char *heading, const char *cells[ROLES])
{
    char *times = last_of(heading, ")x(");
    char *grid = times ? memrchr(heading, '(', (size_t)(times - heading)) : NULL;
    if (!grid || grid == heading || grid[-1] != ' ')
        return;
    grid[-1] = times[1] = '\0';
    cells[GRID] = grid;
    cells[BLOCK] = times + 2;
}

static bool start_launch(struct km_ncu_text *reader, char *heading, struct km_error *error)
{
    const char *cells[ROLES];
    for (enum role role = 0; role < ROLES; role++)
        cells[role] = "";
    cells[INVOCATIONS] = cut_field(heading, ", Invocations ");
    if (!*cells[INVOCATIONS])
        cells[INVOCATIONS] = cut_last(heading, " invocations");
    cells[CAPABILITY] = cut_field(heading, ", CC ");
    cells[DEVICE] = cut_field(heading, ", Device ");
    cut_field(heading, ", Context ");
    cells[GRID] = cut_field(heading, ", Grid Size ");
    cells[BLOCK] = cut_field(heading, ", Block Size ");
    const char *date = last_of(heading, ", ");
    if (date && strspn(date + 2, "0123456789") == 4 && date[6] == '-')
        cut_last(heading, "");
    cut_shape(heading, cells);
    cells[KERNEL] = heading;
    cells[PROCESS_ID] = reader->process_id;
    cells[PROCESS_NAME] = reader->process;
    const bool follows_gpu = *cells[INVOCATIONS] && !*cells[DEVICE] && *reader->device;
    if (follows_gpu)
        cells[DEVICE] = reader->device;
    if (!*cells[INVOCATIONS])
        clear(&reader->ranges);
    *reader->section = *reader->first_section = *reader->item = '\0';
    reader->launch = km_columns_describe(cells, reader->launches, error);
    if (!reader->launch)
        return km_fail_at(error, "line %zu", reader->lines->number);
    reader->ranges_used = *cells[INVOCATIONS];
    reader->launch->follows_gpu = follows_gpu;
    reader->launch->record.range = km_profile_text(reader->launches->profile, reader->ranges.text);
    return true;
}

/* A section that comes again is another launch's, whose heading was not copied. */
static bool start_section(struct km_ncu_text *reader, const char *title, struct km_error *error)
{
    char no_heading[] = "";
    if ((!reader->launch || strcmp(title, reader->first_section) == 0) &&
        !start_launch(reader, no_heading, error))
        return false;
    if (!*reader->first_section)
        snprintf(reader->first_section, SHORT, "%s", title);
    snprintf(reader->section, SHORT, "%s", title);
    *reader->item = '\0';
    return true;
}

/* A launch lists "<0,name>". A summary lists "<name>", further in than the name of its domain. */
static void read_range(struct km_ncu_text *reader, char *line, bool indented)
{
    const size_t digits = strspn(line + 1, "0123456789");
    const bool of_launch = reader->listing == OF_LAUNCH;
    if (!km_text_ends(line, ">") || (of_launch ? !digits || line[digits + 1] != ',' : !indented))
        return;
    line[strlen(line) - 1] = '\0';
    if (reader->ranges_used)
        clear(&reader->ranges);
    reader->ranges_used = false;
    append(&reader->ranges, "/", line + 1 + (of_launch ? digits + 1 : 0));
    if (of_launch && reader->launch)
        reader->launch->record.range =
            km_profile_text(reader->launches->profile, reader->ranges.text);
}

/* Rows */

static bool end_row(struct km_ncu_text *reader, struct km_error *error)
{
    const struct kept *row = reader->row;
    const size_t count = reader->row_count;
    const struct km_metric_label label = {reader->section, reader->item, row[0].text, row[1].text};
    reader->row_count = 0;
    if (!count || !reader->launch)
        return true;
    const struct km_heading *heading = km_launches_heading(reader->launches, &label, error);
    const char *const values[] = {row[2].text, row[3].text, row[4].text};
    if (!heading)
        return km_fail_at(error, "line %zu", reader->row_line);
    return count == ROW_CELLS
               ? km_launches_add_summary(reader->launches, heading, values, reader->row_line, error)
               : km_launches_add(reader->launches, heading, values[0], reader->row_line, error);
}

/* Values wrap at spaces, and names at the edge of their column. */
static bool add_row(struct km_ncu_text *reader, const char **cells, size_t count,
                    struct km_error *error)
{
    const bool wraps = reader->row_count && !*cells[1] &&
                       (!*cells[0] || (reader->name_is_full &&
                                       (!*cells[count - 1] || strchr(reader->row[2].text, '('))));
    if (!wraps) {
        if (!end_row(reader, error))
            return false;
        for (size_t i = 0; i < ROW_CELLS; i++)
            clear(&reader->row[i]);
        reader->row_line = reader->lines->number;
        reader->row_count = *cells[0] ? count : 0;
    }
    for (size_t i = 0; i < count; i++)
        append(&reader->row[i], i ? " " : "", cells[i]);
    reader->name_is_full = strlen(cells[0]) == reader->ruler.ends[0] - reader->ruler.starts[0];
    reader->has_rows = reader->ruler.count > 0;
    return true;
}

/* Cuts the last word from a text. A number may have spaces between its thousands. */
static char *cut_word(char *text, bool joins_digits)
{
    char *at = text + strlen(text);
    while (at > text && (!isspace((unsigned char)at[-1]) ||
                         (joins_digits && at > text + 1 && isdigit((unsigned char)at[-2]) &&
                          strspn(at, "0123456789") == 3)))
        at--;
    if (at == text)
        return text + strlen(text);
    at[-1] = '\0';
    km_text_trim(text);
    return at;
}

/* Only a label that kmodel knows, followed by numbers, tells a row from prose. */
static bool read_words(struct km_ncu_text *reader, char *line, struct km_error *error)
{
    const size_t count = reader->launch->record.summary.launches ? ROW_CELLS : 3;
    const char *cells[ROW_CELLS] = {line, ""};
    struct km_printed number;
    for (size_t i = count - 1; i > 1; i--) {
        const char *rest = km_printed_read(cells[i] = cut_word(line, count == 3), &number);
        if (!rest || *rest)
            return true;
    }
    const char *last = line + strlen(line);
    while (last > line && !isspace((unsigned char)last[-1]))
        last--;
    if (km_known(km_unit_scale(last)))
        cells[1] = cut_word(line, false);
    double factor;
    char *name = km_label_metric(
        &(struct km_metric_label){reader->section, reader->item, cells[0], cells[1]}, &factor);
    const bool is_row = name && strstr(name, "__");
    free(name);
    return !is_row || (end_row(reader, error) && add_row(reader, cells, count, error));
}

/* Tables */

static void end_table(struct km_ncu_text *reader)
{
    reader->ruler.count = 0;
    reader->has_rows = reader->is_open = false;
}

/* A table of metrics has their titles, or the three wide columns of old versions. */
static void read_rule(struct km_ncu_text *reader, const struct km_ruler *ruler)
{
    const bool closes = reader->has_rows && !reader->after_titles;
    const bool is_old = ruler->count == 3 && ruler->ends[0] - ruler->starts[0] >= OLD_NAME_WIDTH;
    const bool is_open = reader->after_titles ? reader->is_open : is_old;
    end_table(reader);
    if (closes || !(is_old || reader->after_titles) ||
        (ruler->count != 3 && ruler->count != ROW_CELLS))
        return;
    reader->ruler = *ruler;
    reader->is_open = is_open;
}

/* A body's title stands over its tables, such as those of a roofline's work and traffic. */
static void read_title(struct km_ncu_text *reader, const char *line)
{
    if (km_text_starts(line, "Table Name : "))
        snprintf(reader->item, SHORT, "%s", line + strlen("Table Name : "));
    else if (strlen(line) < 80 && (strstr(line, " Roofline") || strstr(line, " Achieved Value")))
        snprintf(reader->item, SHORT, "%s", line);
}

/* Whether the line has the ruler's columns, with no value where a unit belongs. */
static bool fits(const struct km_ncu_text *reader, char *line, const char **cells)
{
    return reader->ruler.count && km_ruler_split(&reader->ruler, line, cells) &&
           !isdigit((unsigned char)*cells[1]) &&
           (*cells[reader->ruler.count - 1] || (reader->row_count && reader->name_is_full));
}

static bool read_other(struct km_ncu_text *reader, char *line, struct km_error *error)
{
    const char *cells[KM_MOST_RULED_COLUMNS];
    const bool is_cut = reader->lines->unended && reader->ruler.count &&
                        strlen(line) < reader->ruler.ends[reader->ruler.count - 1];
    reader->is_open |= is_cut;
    if (is_cut || !reader->launch)
        return true;
    char *copy = km_checked(strdup(line));
    const bool is_row = fits(reader, copy, cells);
    char *remark = is_row ? strstr(cells[reader->ruler.count - 1], "  ") : NULL;
    if (remark) /* people write beside the rows that matter */
        *remark = '\0';
    const bool ok = !is_row || add_row(reader, cells, reader->ruler.count, error);
    free(copy);
    if (is_row)
        return ok;
    line = km_text_trim(line);
    append(&reader->remark, " ", line);
    read_title(reader, line);
    return read_words(reader, line, error);
}

static bool end_remark(struct km_ncu_text *reader, struct km_error *error)
{
    const bool ok = !reader->launch || !reader->remark.length ||
                    km_remark_read(reader->launches, reader->remark.text, error);
    clear(&reader->remark);
    return ok;
}

static bool is_landmark(const char *text)
{
    return km_text_starts(text, "Section: ") || km_text_starts(text, "NVTX ") ||
           km_text_starts(text, "== NVTX State") || km_is_ncu_heading(text) || is_gpu(text);
}

static bool read_landmark(struct km_ncu_text *reader, char *text, struct km_error *error)
{
    if (!end_row(reader, error) || !end_remark(reader, error))
        return false;
    end_table(reader);
    if (is_launch(text))
        return start_launch(reader, text, error);
    if (is_process(text))
        read_process(reader, text);
    else if (*text == 'S')
        return start_section(reader, text + strlen("Section: "), error);
    else if (*text == 'D')
        read_gpu(reader, text);
    else
        reader->listing = *text == 'N' ? OF_LAUNCH : OF_SUMMARIES;
    if (*text == '=')
        clear(&reader->ranges);
    return true;
}

bool km_ncu_text_line(struct km_ncu_text *reader, struct km_error *error)
{
    char *line = reader->lines->line;
    char *text = reader->lines->unended ? line + strspn(line, " \t") : km_text_trim(line);
    const bool titles =
        km_text_starts(text, "Metric Name ") || km_text_starts(text, "Metric Name\t");
    struct km_ruler ruler;
    const bool is_rule = km_ruler_read(line, &ruler);
    bool ok = true;
    if (!*text) {
        ok = end_row(reader, error) && end_remark(reader, error);
        if (reader->has_rows && !reader->is_open)
            end_table(reader);
        return ok;
    }
    if (is_rule) {
        ok = end_row(reader, error) && end_remark(reader, error);
        read_rule(reader, &ruler);
    } else if (titles) {
        char no_heading[] = "";
        reader->is_open = reader->after_rule;
        ok = end_row(reader, error) && (reader->launch || start_launch(reader, no_heading, error));
    } else if (is_landmark(text)) {
        ok = read_landmark(reader, km_text_trim(text), error);
    } else if (*text == '<' && reader->listing) {
        read_range(reader, km_text_trim(text), text > line);
    } else if (!km_text_starts(text, "==")) {
        ok = read_other(reader, line, error);
    }
    reader->after_titles = titles;
    reader->after_rule = is_rule;
    return ok;
}

bool km_ncu_text_end(struct km_ncu_text *reader, struct km_error *error)
{
    const bool ok = end_row(reader, error) && end_remark(reader, error);
    reader->launches->cut |= reader->launch && reader->is_open;
    reader->launch = NULL;
    end_table(reader);
    return ok && km_launches_end_table(reader->launches, error);
}
