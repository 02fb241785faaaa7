#include "views/render/json.h"

#include <string.h>

#include "formats/occ/device.h"
#include "formats/occ/document.h"
#include "formats/occ/kernel.h"
#include "formats/occ/occ.h"
#include "formats/occ/source.h"
#include "views/render/results.h"
#include "views/render/timeline.h"

static void write_words(struct km_json *json, const char *key, const char *text)
{
    km_json_array(json, key);
    while (text && *text) {
        const size_t length = strcspn(text, " ");
        char word[64];
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        km_json_text(json, NULL, word);
        text += length + strspn(text + length, " ");
    }
    km_json_end_array(json);
}

static void write_cell(struct km_json *json, const struct column *column, const struct cell *cell)
{
    if (column->flags & COLUMN_MEMBERS) {
        km_json_object(json, column->key);
        for (const struct km_named *member = cell->members; member->name; member++)
            km_json_number(json, member->name, member->value);
        km_json_end_object(json);
    } else if (column->flags & COLUMN_WORDS) {
        write_words(json, column->key, cell->text);
    } else if (cell->text) {
        km_json_text(json, column->key, *cell->text ? cell->text : NULL);
    } else if (column->flags & COLUMN_FLAG && km_known(cell->value)) {
        km_json_flag(json, column->key, cell->value != 0);
    } else {
        km_json_number(json, column->key, cell->value);
    }
}

static void write_row(struct km_json *json, const struct table *table, const struct cell *cells)
{
    km_json_break(json);
    km_json_object(json, NULL);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].key)
            write_cell(json, &table->columns[i], &cells[i]);
    if (table->has_figures) {
        km_json_object(json, "standing");
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].key)
                write_standing(json, table->columns[i].key,
                               (struct km_figure){cells[i].value, cells[i].origin, cells[i].side});
        km_json_end_object(json);
    }
    km_json_end_object(json);
}

static void write_table(struct km_json *json, const struct table *table)
{
    km_json_break(json);
    km_json_array(json, table->key);
    for (size_t row = 0; row < table->row_count; row++)
        write_row(json, table, &table->cells[row * table->column_count]);
    km_json_end_array(json);
}

static void write_records(struct km_json *json, const struct document *document,
                          enum record_list list)
{
    static const char *const keys[LISTS] = {NULL, "caveats", "refusals", "advice", "verdicts"};
    km_json_break(json);
    km_json_array(json, keys[list]);
    for (size_t i = 0; i < document->block_count; i++) {
        const struct block *block = &document->blocks[i];
        if (block->list != list)
            continue;
        km_json_break(json);
        km_json_object(json, NULL);
        km_json_text(json, "code", block->code);
        km_json_text(json, "text", block->text);
        if (block->kernel_count == 1)
            km_json_number(json, "kernel_index", (double)*block->kernels);
        km_json_array(json, "kernel_indexes");
        for (size_t j = 0; j < block->kernel_count; j++)
            km_json_number(json, NULL, (double)block->kernels[j]);
        km_json_end_array(json);
        km_json_end_object(json);
    }
    km_json_end_array(json);
}

static void write_kernel(struct km_json *json, const struct km_result *kernel, bool raw)
{
    const struct km_kernel *facts = kernel->facts;
    km_json_break(json);
    km_json_object(json, NULL);
    km_json_text(json, "name", facts->name);
    km_json_text(json, "mangled", facts->mangled);
    km_json_text(json, "label", kernel->label);
    km_json_text(json, "process", facts->process);
    km_json_text(json, "range", facts->range);
    km_occ_write_kernel(json, facts, kernel->declared);
    write_results(json, kernel);
    if (raw && km_kernel_has_run(facts))
        km_occ_write_bulk(json, facts);
    km_json_end_object(json);
}

static void write_analysis(struct km_json *json, const struct km_analysis *analysis, bool raw)
{
    km_json_array(json, "sources");
    for (size_t i = 0; analysis->profile && i < analysis->profile->source_count; i++) {
        km_json_object(json, NULL);
        km_occ_write_source(json, &analysis->profile->sources[i]);
        km_json_end_object(json);
    }
    km_json_end_array(json);
    km_occ_write_totals(json, analysis->profile ? analysis->profile : &(struct km_profile){0});
    km_json_array(json, "devices");
    for (size_t i = 0; i < analysis->device_count; i++) {
        km_json_break(json);
        km_json_object(json, NULL);
        km_occ_write_device(json, &analysis->devices[i]);
        write_peaks(json, &analysis->devices[i]);
        km_json_end_object(json);
    }
    km_json_end_array(json);
    km_json_break(json);
    km_json_array(json, "kernels");
    for (size_t i = 0; i < analysis->count; i++)
        write_kernel(json, &analysis->results[i], raw);
    km_json_end_array(json);
    write_timelines(json, analysis);
}

void render_json(const struct document *document, const struct km_analysis *analysis, bool raw,
                 FILE *stream)
{
    struct km_json json;
    km_json_start(&json, stream);
    km_json_text(&json, "format", KM_OCC_FORMAT);
    km_json_count(&json, "version", 1);
    km_json_text(&json, "kmodel", KM_VERSION);
    km_json_break(&json);
    write_analysis(&json, analysis, raw);
    for (enum record_list list = LIST_CAVEATS; list < LISTS; list++)
        write_records(&json, document, list);
    for (size_t i = 0; i < document->block_count; i++)
        if (document->blocks[i].table && document->blocks[i].table->key)
            write_table(&json, document->blocks[i].table);
    km_json_finish(&json);
}
