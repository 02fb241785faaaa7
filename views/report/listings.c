#include "views/report/listings.h"

#include <string.h>

#include "formats/occ/source.h"
#include "model/metrics/details.h"
#include "views/describe.h"

#define WHOSE_COLUMNS                                                                              \
    {NULL, "kernel"}, {NULL, "grid"},                                                              \
    {                                                                                              \
        NULL, "block"                                                                              \
    }
enum { WHOSE_COUNT = 3 };

static void add_row(struct table *table, const struct cell whose[WHOSE_COUNT],
                    const struct cell *cells)
{
    struct cell row[MOST_COLUMNS];
    memcpy(mempcpy(row, whose, WHOSE_COUNT * sizeof *row), cells,
           (table->column_count - WHOSE_COUNT) * sizeof *row);
    table_add(table, row);
}

/* Starts a kernel's part of a listing, and fills in the cells that say whose its rows are. */
static struct table *start(struct document *document, const struct km_view *view,
                           struct table *table, const struct km_result *kernel, const char *key,
                           const struct column *columns, size_t count,
                           struct cell whose[WHOSE_COUNT])
{
    whose[0] = text_cell(kernel->facts->name);
    whose[1] = text_cell(describe_dimensions(document, kernel->facts->launch.grid));
    whose[2] = text_cell(describe_dimensions(document, kernel->facts->launch.block));
    return document->data =
               document_part(document, table, describe_kernel(document, view->analysis, kernel),
                             key, columns, count);
}

void add_details(struct document *document, const struct km_view *view, bool explained)
{
    static const struct column columns[] = {WHOSE_COLUMNS,
                                            {"Section", NULL, KM_UNIT_TEXT},
                                            {NULL, "section"},
                                            {"Figure", "figure", KM_UNIT_TEXT, COLUMN_ELASTIC},
                                            {"Value", "value", KM_UNIT_NUMBER},
                                            {"Meaning", "meaning", KM_UNIT_TEXT, COLUMN_PROSE}};
    struct table *table = NULL;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        struct km_detail details[KM_MOST_DETAILS];
        struct cell whose[WHOSE_COUNT];
        const size_t count = km_kernel_details(kernel, details);
        table = start(document, view, table, kernel, "details", columns,
                      KM_COUNT(columns) - !explained, whose);
        for (const struct km_detail *detail = details; detail < details + count; detail++) {
            const bool continues =
                detail > details && strcmp(detail->section, detail[-1].section) == 0;
            add_row(table, whose,
                    (struct cell[]){
                        text_cell(continues ? "" : detail->section), text_cell(detail->section),
                        text_cell(document_text(document, "%s", detail->name)),
                        unit_cell(detail->value, detail->unit), text_cell(detail->meaning)});
        }
    }
}

void add_raw_metrics(struct document *document, const struct km_view *view,
                     const struct km_pattern *pattern)
{
    static const struct column columns[] = {
        WHOSE_COLUMNS, {"Metric", "metric", KM_UNIT_TEXT}, {"Value", "value", KM_UNIT_TEXT}};
    struct table *table = NULL;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        struct cell whose[WHOSE_COUNT];
        bool started = false;
        for (size_t j = 0; j < kernel->facts->typical.metric_count; j++) {
            const struct km_metric *metric = &kernel->facts->typical.metrics[j];
            if (!km_pattern_matches(pattern, metric->name->text))
                continue;
            table = started ? table
                            : start(document, view, table, kernel, "metrics", columns,
                                    KM_COUNT(columns), whose);
            started = true;
            add_row(table, whose,
                    (struct cell[]){text_cell(metric->name->text),
                                    metric->text ? text_cell(metric->text)
                                                 : unit_cell(metric->value, KM_UNIT_EXACT)});
        }
    }
    if (!table)
        document_record(document, LIST_CAVEATS, "no_such_metric", NULL,
                        "No metric of the input matches \"%s\".", pattern->text);
}

void add_launches(struct document *document, const struct km_view *view)
{
    static const struct column columns[] = {
        WHOSE_COLUMNS, {"Launch", "launch", KM_UNIT_COUNT}, {"Time", "seconds", KM_UNIT_SECONDS}};
    struct table *table = NULL;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        struct cell whose[WHOSE_COUNT];
        table = start(document, view, table, kernel, "launches", columns, KM_COUNT(columns), whose);
        for (size_t j = 0; j < kernel->facts->duration_count; j++)
            add_row(table, whose,
                    (struct cell[]){number_cell((double)j + 1),
                                    number_cell(kernel->facts->durations_ns[j] / 1e9)});
    }
}

void add_settings(struct document *document, const struct km_view *view)
{
    static const struct column columns[] = {{NULL, "source"},
                                            {"Setting", "setting", KM_UNIT_TEXT},
                                            {"Value", "value", KM_UNIT_TEXT, COLUMN_PROSE}};
    struct table *table = NULL;
    for (size_t i = 0; i < view->analysis->profile->source_count; i++) {
        const struct km_source *source = &view->analysis->profile->sources[i];
        const struct km_setting own[] = {{"format", source->format},
                                         {"caches", km_occ_caches[source->cache]},
                                         {"timed by", km_occ_timings[source->timing]}};
        table = document->data =
            document_part(document, table, source->name, NULL, columns, KM_COUNT(columns));
        for (size_t j = 0; j < KM_COUNT(own) + source->setting_count; j++) {
            const struct km_setting *setting =
                j < KM_COUNT(own) ? &own[j] : &source->settings[j - KM_COUNT(own)];
            table_add(table, (struct cell[]){text_cell(source->name), text_cell(setting->name),
                                             text_cell(setting->value)});
        }
    }
}
