#include "views/source/table.h"

#include <string.h>

#include "model/unknown.h"
#include "support/text.h"
#include "views/describe.h"

enum { WHERE, SAMPLES, STALL, EXECUTED, SECTORS, WAVEFRONTS, SPILLS, LOCAL, FP64, TEXT, COLUMNS };

static const struct column columns[COLUMNS] = {
    {"Line", NULL, KM_UNIT_TEXT, COLUMN_ELASTIC},
    {"Samples", NULL, KM_UNIT_PERCENT, COLUMN_IF_KNOWN},
    {"Top stall", NULL, KM_UNIT_TEXT, COLUMN_IF_KNOWN},
    {"Executed", NULL, KM_UNIT_PERCENT, COLUMN_IF_KNOWN, 1},
    {"Excess sectors", NULL, KM_UNIT_COUNT, COLUMN_IF_KNOWN, 2},
    {"Conflicts", NULL, KM_UNIT_COUNT, COLUMN_IF_KNOWN, 2},
    {"Spills", NULL, KM_UNIT_COUNT, COLUMN_IF_KNOWN},
    {"Local", NULL, KM_UNIT_COUNT, COLUMN_IF_KNOWN},
    {"FP64", NULL, KM_UNIT_COUNT, COLUMN_IF_KNOWN, 3},
    {"Source", NULL, KM_UNIT_TEXT, COLUMN_IF_KNOWN | COLUMN_ELASTIC}};

/* What the columns of figures show. */
static const enum km_cost costs[COLUMNS] = {
    [SAMPLES] = KM_COST_SAMPLES,        [EXECUTED] = KM_COST_INSTRUCTIONS,
    [SECTORS] = KM_COST_EXCESS_SECTORS, [WAVEFRONTS] = KM_COST_EXCESS_WAVEFRONTS,
    [SPILLS] = KM_COST_SPILL_CODE,      [LOCAL] = KM_COST_LOCAL_CODE,
    [FP64] = KM_COST_FP64_CODE};

struct writer {
    struct document *document;
    const struct source_part *part;
    const struct km_source_line *total;
    const struct km_file *file; /* that of the hottest line; its lines go by their numbers alone */
    struct table *table;
};

static const char *where(const struct writer *writer, const struct km_source_line *line)
{
    const struct km_kernel *kernel = writer->part->kernel->facts;
    if (line->place.file)
        return describe_place(writer->document, line->place, writer->file);
    return writer->part->lines.listing->launches
               ? describe_offset(writer->document, kernel, line->instructions[0])
               : describe_function_briefly(writer->document, kernel, line->instructions[0]);
}

static const char *unindented(struct document *document, struct km_place place)
{
    const char *text = describe_text(document, place);
    return text ? text + strspn(text, " ") : NULL;
}

/* Rows */

/* A column is left out if the whole kernel has none of it, or if it only repeats the spills. */
static struct cell figure(const struct writer *writer, const struct km_source_line *line,
                          int column)
{
    const bool has_run = km_known(writer->total->costs[KM_COST_FP64]);
    const enum km_cost cost = column == FP64 && has_run ? KM_COST_FP64 : costs[column];
    const double total = writer->total->costs[cost];
    const double value = line->costs[cost];
    if (!(total > 0) || (column == LOCAL && total == writer->total->costs[KM_COST_SPILL_CODE]))
        return number_cell(NAN);
    return number_cell(columns[column].unit == KM_UNIT_PERCENT ? value / total : value);
}

static void add_row(const struct writer *writer, const char *name,
                    const struct km_source_line *line, const char *text)
{
    double most;
    struct cell cells[COLUMNS];
    for (int column = SAMPLES; column < TEXT; column++)
        cells[column] = figure(writer, line, column);
    cells[WHERE] = text_cell(name);
    cells[STALL] = text_cell(km_line_top_stall(&writer->part->lines, line, &most));
    cells[TEXT] = text_cell(text);
    table_add(writer->table, cells);
}

/* Where most of a line is the user's inlined code, or a routine that the compiler added. */
static void add_origin(const struct writer *writer, const struct km_source_line *line)
{
    struct document *document = writer->document;
    const struct km_source_line inner = km_line_origin(&writer->part->lines, line);
    const struct km_file *file = inner.place.file;
    if (inner.helper)
        add_row(writer, "  added", &inner, inner.helper);
    else if (file && !file->is_library)
        add_row(
            writer,
            document_text(document, "  in %s", describe_place(document, inner.place, writer->file)),
            &inner, unindented(document, inner.place));
}

static void add_line(const struct writer *writer, const struct km_source_line *line)
{
    struct document *document = writer->document;
    const struct source_part *part = writer->part;
    const bool is_instruction = !line->place.file && part->lines.listing->launches;
    add_row(writer, where(writer, line), line,
            is_instruction ? sass_of(document, part, line->instructions[0])
                           : unindented(document, line->place));
    if (line->place.file && !part->instructions)
        add_origin(writer, line);
    for (size_t i = 0; part->instructions && !is_instruction && i < line->count; i++) {
        const struct km_source_line alone = km_line_part(&part->lines, line, i);
        const char *offset = describe_offset(document, part->kernel->facts, line->instructions[i]);
        const char *text = sass_of(document, part, line->instructions[i]);
        add_row(writer, document_text(document, "  %s", offset), &alone,
                text ? document_text(document, "  %s", text) : NULL);
    }
}

static void add_rest(const struct writer *writer)
{
    const struct km_lines *lines = &writer->part->lines;
    struct km_source_line rest = {0};
    for (size_t i = writer->part->shown; i < lines->count; i++)
        for (int cost = 0; cost < KM_COSTS; cost++)
            rest.costs[cost] += lines->items[i].costs[cost];
    add_row(writer, document_text(writer->document, "%zu more", lines->count - writer->part->shown),
            &rest, NULL);
}

/* Sentences */

static void say_totals(const struct writer *writer)
{
    struct document *document = writer->document;
    const struct km_listing *listing = writer->part->lines.listing;
    const double samples = writer->total->costs[KM_COST_SAMPLES];
    const double executed = writer->total->costs[KM_COST_INSTRUCTIONS];
    const char *counts =
        !km_known(samples) ? NULL
                           : document_text(document, "%.0f sample%s", samples, km_plural(samples));
    const char *text = NULL;
    if (km_known(executed))
        counts = document_join(document, counts, " and ",
                               document_text(document, "%.0f warp instructions", executed));
    if (counts)
        text = document_text(document, "%s in %zu launch%s.", counts, listing->launches,
                             listing->launches == 1 ? "" : "es");
    if (writer->file)
        text = document_join(document, text, " ",
                             document_text(document, "Lines are of %s.", writer->file->path));
    if (text)
        document_say(document, BLOCK_LINE, "%s", text);
}

/* A wasteful access has few samples of its own, so it may be far down the table. */
static void say_waste(const struct writer *writer, enum km_cost cost, enum km_tally tally,
                      const char *waste, const char *unit)
{
    const struct km_lines *lines = &writer->part->lines;
    const struct km_source_line *worst = lines->items;
    for (const struct km_source_line *line = worst; line < lines->items + lines->count; line++)
        worst = line->costs[cost] > worst->costs[cost] ? line : worst;
    const double share = writer->total->costs[cost] / writer->total->tallies.of[tally];
    const double needed = worst->tallies.of[tally] - worst->costs[cost];
    if (share >= 0.1 && needed > 0)
        document_say(
            writer->document, BLOCK_LINE,
            "%s are %s of the %s. %s %s has %s of them, and takes %s times the %s that it needs.",
            waste, KM_PERCENT(share), unit, worst->place.file ? "Line" : "The instruction at",
            where(writer, worst), KM_PERCENT(worst->costs[cost] / writer->total->costs[cost]),
            km_show(worst->tallies.of[tally] / needed, KM_UNIT_NUMBER).text, unit);
}

void add_source_table(struct document *document, const struct source_part *part)
{
    const struct km_lines *lines = &part->lines;
    struct writer writer = {document, part, &lines->total};
    for (size_t i = 0; i < part->shown && !writer.file; i++)
        writer.file = lines->items[i].place.file;
    struct column *titled = km_arena_copy(&document->arena, columns, COLUMNS, sizeof *columns);
    if (!writer.file) {
        titled[WHERE].title = lines->listing->launches ? "Offset" : "Function";
        titled[TEXT].title = "Instruction";
    }
    titled[FP64].spare = lines->listing->launches ? titled[FP64].spare : 0;
    document_say(document, BLOCK_HEADING, "%s",
                 describe_kernel(document, part->analysis, part->kernel));
    say_totals(&writer);
    writer.table = document_table(document, NULL, titled, COLUMNS);
    for (size_t i = 0; i < part->shown; i++)
        add_line(&writer, &lines->items[i]);
    if (part->shown < lines->count)
        add_rest(&writer);
    say_waste(&writer, KM_COST_EXCESS_SECTORS, KM_TALLY_SECTORS, "Excess sectors",
              "global-memory sectors");
    say_waste(&writer, KM_COST_EXCESS_WAVEFRONTS, KM_TALLY_WAVEFRONTS, "Bank conflicts",
              "shared-memory passes");
}
