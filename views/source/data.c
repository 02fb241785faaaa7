#include "views/source/data.h"

#include <string.h>

#include "views/describe.h"

#define COUNT(key)                                                                                 \
    {                                                                                              \
        NULL, key, KM_UNIT_COUNT                                                                   \
    }

/* Lines and instructions have the same columns. The last is the source text, or the SASS. */
static const struct column columns[] = {KERNEL_COLUMNS,
                                        {NULL, "file"},
                                        COUNT("line"),
                                        {NULL, "function"},
                                        COUNT("offset"),
                                        COUNT("instructions"),
                                        COUNT("samples"),
                                        {NULL, "top_stall"},
                                        COUNT("excess_sectors"),
                                        COUNT("excess_wavefronts"),
                                        COUNT("spills"),
                                        COUNT("local_accesses"),
                                        COUNT("fp64_instructions"),
                                        COUNT("fp64_executed"),
                                        COUNT("thread_instructions"),
                                        COUNT("sectors"),
                                        COUNT("ideal_sectors"),
                                        COUNT("local_sectors"),
                                        COUNT("wavefronts"),
                                        COUNT("ideal_wavefronts"),
                                        COUNT("launches"),
                                        {NULL, "architecture"},
                                        {NULL, "text"}};

struct source_tables start_source_tables(struct document *document, bool with_instructions)
{
    static const struct column stalls[] = {COUNT("line_index"), {NULL, "reason"}, COUNT("samples")};
    struct source_tables tables = {document_table(document, "lines", columns, KM_COUNT(columns))};
    tables.stalls = document_table(document, "line_stalls", stalls, KM_COUNT(stalls));
    if (with_instructions)
        document->data = tables.sass = document_table(document, "sass", columns, KM_COUNT(columns));
    return tables;
}

static void add_row(struct document *document, struct table *table, const struct source_part *part,
                    const struct km_source_line *line, const char *text)
{
    const struct km_listing *listing = part->lines.listing;
    const struct km_instruction *first = line->instructions[0];
    const struct km_file *file = line->place.file;
    const double *costs = line->costs;
    const double *of = line->tallies.of;
    double most;
    add_kernel_row(table, part->analysis, part->kernel,
                   (struct cell[]){
                       text_cell(file ? file->path : NULL),
                       count_cell(file ? line->place.line : KM_UNKNOWN),
                       text_cell(describe_function(document, part->kernel->facts, first)),
                       number_cell(first->function ? (double)first->offset : NAN),
                       number_cell(costs[KM_COST_INSTRUCTIONS]),
                       number_cell(costs[KM_COST_SAMPLES]),
                       text_cell(km_line_top_stall(&part->lines, line, &most)),
                       number_cell(costs[KM_COST_EXCESS_SECTORS]),
                       number_cell(costs[KM_COST_EXCESS_WAVEFRONTS]),
                       number_cell(costs[KM_COST_SPILL_CODE]),
                       number_cell(costs[KM_COST_LOCAL_CODE]),
                       number_cell(costs[KM_COST_FP64_CODE]),
                       number_cell(costs[KM_COST_FP64]),
                       number_cell(of[KM_TALLY_THREADS]),
                       number_cell(of[KM_TALLY_SECTORS]),
                       number_cell(of[KM_TALLY_IDEAL_SECTORS]),
                       number_cell(of[KM_TALLY_LOCAL_SECTORS]),
                       number_cell(of[KM_TALLY_WAVEFRONTS]),
                       number_cell(of[KM_TALLY_IDEAL_WAVEFRONTS]),
                       number_cell((double)listing->launches),
                       text_cell(describe_code(
                           document, &(struct km_code){listing->architecture, listing->suffix})),
                       text_cell(text),
                   });
}

void add_source_data(struct document *document, const struct source_tables *tables,
                     const struct source_part *part)
{
    const struct km_lines *lines = &part->lines;
    for (const struct km_source_line *line = lines->items; line < lines->items + part->shown;
         line++) {
        const char *text = line->place.file ? describe_text(document, line->place) : NULL;
        if (!line->place.file && line->count == 1)
            text = sass_of(document, part, line->instructions[0]);
        for (int i = 0; i < KM_MOST_STALLS; i++)
            if (line->tallies.stalls[i] > 0)
                table_add(tables->stalls,
                          (struct cell[]){number_cell((double)tables->lines->row_count),
                                          text_cell(lines->listing->stalls[i]),
                                          number_cell(line->tallies.stalls[i])});
        add_row(document, tables->lines, part, line, text ? text + strspn(text, " ") : NULL);
        for (size_t i = 0; part->instructions && i < line->count; i++) {
            const struct km_source_line alone = km_line_part(lines, line, i);
            add_row(document, tables->sass, part, &alone,
                    sass_of(document, part, line->instructions[i]));
        }
    }
}
