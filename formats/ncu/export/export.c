/* What ncu prints, as CSV or as plain text, among the lines of the program and of its launcher. */
#include <ctype.h>
#include <string.h>

#include "formats/format.h"
#include "formats/ncu/export/columns.h"
#include "formats/ncu/export/csv.h"
#include "formats/ncu/export/text.h"
#include "support/text.h"

struct reader {
    struct km_line_reader lines;
    struct km_launches launches;
    struct km_ncu_csv *csv;
    struct km_ncu_text *text;
    bool from_gui;
    bool in_csv; /* a header has come from the present rank */
    bool has_csv;
};

static bool end_tables(struct reader *reader, struct km_error *error)
{
    const bool in_csv = reader->in_csv;
    reader->in_csv = false;
    return in_csv ? km_ncu_csv_end(reader->csv, error) : km_ncu_text_end(reader->text, error);
}

/* Programs number their own lines too, so only a label on one of ncu's counts. */
static bool starts_labels(const char *line)
{
    const char *rest = line + km_label_length(line);
    bool sideways;
    return rest > line && (km_text_starts(rest, "==PROF==") || km_is_ncu_heading(rest) ||
                           (km_header_delimiter(rest, &sideways) && !sideways));
}

static bool read_line(struct reader *reader, struct km_error *error)
{
    struct km_line_reader *lines = &reader->lines;
    if (!lines->labelled && !reader->in_csv && starts_labels(lines->line))
        km_sort_lines_by_label(lines);
    if (lines->labelled && lines->rank != reader->launches.rank) {
        if (!end_tables(reader, error))
            return false;
        reader->launches.rank = lines->rank;
    }
    bool sideways = false;
    const bool is_row = reader->in_csv && isdigit((unsigned char)lines->line[*lines->line == '"']);
    char *header = is_row ? NULL : km_header_start(lines->line);
    const char delimiter = header ? km_header_delimiter(header, &sideways) : '\0';
    if (delimiter && (!sideways || reader->from_gui)) {
        if (!end_tables(reader, error))
            return false;
        lines->line = header;
        km_ncu_csv_start(reader->csv, delimiter, sideways);
        reader->in_csv = reader->has_csv = true;
    }
    return reader->in_csv ? km_ncu_csv_line(reader->csv, error)
                          : km_ncu_text_line(reader->text, error);
}

static bool conclude(const struct reader *reader, struct km_error *error)
{
    const struct km_launches *launches = &reader->launches;
    if (reader->lines.limit)
        return km_fail(error, "line %zu: %s", reader->lines.number, reader->lines.limit);
    if (!launches->count && !reader->has_csv)
        return km_fail(error, "has no table of Nsight Compute's metrics; check that ncu profiled a "
                              "kernel, and give all that it printed, or its report");
    if (!launches->count && launches->strays)
        return km_fail(error,
                       "line %zu: no row from here on has a launch's ID, kernel name and block; "
                       "export the report again",
                       launches->first_stray);
    if (!launches->count)
        return km_fail(error, "%s",
                       launches->cut
                           ? "is cut before its first launch; copy the file again"
                           : "holds no kernel launches; check the filters that ncu was given");
    if (!reader->has_csv)
        km_profile_source(launches->profile)->format =
            km_profile_text(launches->profile, "Nsight Compute text");
    km_launches_add_notes(launches);
    return true;
}

static bool is_from_gui(const struct km_input *input)
{
    return (km_input_mentions(input, "Function Name") ||
            km_input_mentions(input, "Demangled Name")) &&
           km_input_mentions(input, "__");
}

static bool read_export(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    if (!km_input_as_text(input, error))
        return false;
    struct reader reader = {{input->stream}, {profile, input->name, KM_UNKNOWN}};
    reader.from_gui = is_from_gui(input);
    reader.csv = km_ncu_csv_create(&reader.lines, &reader.launches);
    reader.text = km_ncu_text_create(&reader.lines, &reader.launches);
    km_profile_source(profile)->timing = KM_TIMING_COUNTER;
    bool ok = true;
    while (ok && !reader.lines.limit && km_next_line(&reader.lines))
        ok = read_line(&reader, error);
    ok = ok && end_tables(&reader, error) && conclude(&reader, error);
    km_ncu_csv_destroy(reader.csv);
    km_ncu_text_destroy(reader.text);
    km_launches_free(&reader.launches);
    km_line_reader_free(&reader.lines);
    return ok;
}

static bool recognises(const struct km_input *input)
{
    static const char *const signs[][2] = {
        {"Kernel Name", "Metric Name"}, {"Kernel Name", "Process ID"},
        {"Kernel Name", "launch__"},    {"Kernel Name", ".sum"},
        {"Metric Unit", "-----"},       {"Section: ", "--- ---"},
        {", Context ", ", Stream "},    {"Metric Unit", ", Invocations "}};
    for (size_t i = 0; i < KM_COUNT(signs); i++)
        if (km_input_mentions(input, signs[i][0]) && km_input_mentions(input, signs[i][1]))
            return true;
    /* A program may print more than the head holds before ncu prints its table. */
    return (input->head_size == KM_HEAD_BYTES && km_input_mentions(input, "==PROF==")) ||
           is_from_gui(input) ||
           (km_input_mentions_in_any_case(input, "kernel name") &&
            (km_input_mentions_in_any_case(input, "metric name") ||
             km_input_mentions_in_any_case(input, "process id")));
}

const struct km_format km_format_ncu_export = {"Nsight Compute CSV", recognises, read_export};
