#include "views/checks.h"

#include <ctype.h>
#include <string.h>

#include "analysis/checks/checks.h"
#include "model/device.h"
#include "support/text.h"
#include "views/describe.h"

static const struct column columns[] = {
    {NULL, "kernel"},
    {NULL, "kernel_index", KM_UNIT_COUNT, COLUMN_NOT_CSV},
    {NULL, "grid"},
    {NULL, "block"},
    {NULL, "device"},
    {"Check", "check", KM_UNIT_TEXT},
    {NULL, "code", KM_UNIT_TEXT, COLUMN_NOT_CSV},
    {"Predicted", "predicted", KM_UNIT_NUMBER},
    {"Measured", "measured", KM_UNIT_NUMBER},
    {"Difference", NULL, KM_UNIT_CHANGE, 0, 1},
    {NULL, "difference"},
    {"Verdict", "verdict", KM_UNIT_TEXT},
    {"Why", "reason", KM_UNIT_TEXT, COLUMN_PROSE},
};

/* Occupancies differ by points, and figures far apart by a factor. */
static struct cell difference_cell(struct document *document, const struct km_check *check)
{
    const double ratio = check->measured / check->predicted;
    if (check->unit == KM_UNIT_PERCENT && km_known(ratio))
        return text_cell(
            document_text(document, "%+.1f pts", 100 * (check->measured - check->predicted)));
    if (isfinite(ratio) && ratio > 0 && (ratio > 3 || ratio < 0.1))
        return text_cell(document_text(document, ratio > 1 ? "x %s" : "1 / %s",
                                       km_show(fmax(ratio, 1 / ratio), KM_UNIT_NUMBER).text));
    return number_cell(ratio - 1);
}

/* "blocks_per_sm" for "blocks per SM". */
static const char *code_of(struct document *document, const char *name)
{
    char *code = km_arena_format(&document->arena, "%.*s", (int)strcspn(name, "?"), name);
    for (char *at = code; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '_';
    return code;
}

/* People can see from the check's name that its counts were declared. */
static struct cell compared_cell(const struct document *document, const struct km_check *check,
                                 double value, int which)
{
    const bool obvious = document->audience.people && check->origins[which] == KM_DECLARED;
    return unit_figure_cell((struct km_figure){value,
                                               obvious ? KM_UNMEASURED : check->origins[which],
                                               check->sides[which]},
                            check->unit);
}

static void add_check(struct document *document, struct table *table,
                      const struct km_analysis *analysis, const struct km_check *check)
{
    static const enum cell_mark marks[KM_VERDICTS] = {
        [KM_AGREES] = MARK_GOOD, [KM_CONTRADICTS] = MARK_BAD};
    const struct km_result *kernel = check->kernel;
    table_add(
        table,
        (struct cell[KM_COUNT(columns)]){
            text_cell(kernel ? kernel->facts->name : NULL),
            number_cell(kernel ? (double)kernel->index : NAN),
            text_cell(kernel ? describe_dimensions(document, kernel->facts->launch.grid) : NULL),
            text_cell(kernel ? describe_dimensions(document, kernel->facts->launch.block) : NULL),
            text_cell(km_device_title(&analysis->devices[check->device])),
            text_cell(document_text(document, "%s", check->name)),
            text_cell(document->audience.people ? NULL : code_of(document, check->name)),
            compared_cell(document, check, check->predicted, 0),
            compared_cell(document, check, check->measured, 1),
            difference_cell(document, check),
            number_cell(check->measured - check->predicted),
            marked(text_cell(km_verdict_name(check->verdict)), marks[check->verdict]),
            text_cell(document_text(document, "%s", check->text)),
        });
}

static void add_checks(struct document *document, const struct km_analysis *analysis,
                       const struct km_checks *checks)
{
    struct table *table = NULL;
    for (const struct km_check *check = checks->items; check < checks->items + checks->count;
         check++) {
        const struct km_device *device = &analysis->devices[check->device];
        if (!table || check->kernel != check[-1].kernel || check->device != check[-1].device)
            table = document_part(document, table,
                                  check->kernel ? describe_kernel(document, analysis, check->kernel)
                                                : describe_device(document, device),
                                  "checks", columns, KM_COUNT(columns));
        add_check(document, table, analysis, check);
    }
}

struct check_counts describe_checks(struct document *document, const struct km_view *view)
{
    struct km_checks checks = km_run_checks(view);
    size_t counts[KM_VERDICTS] = {0};
    for (size_t i = 0; i < checks.count; i++)
        counts[checks.items[i].verdict]++;
    const struct check_counts all = {checks.count - counts[KM_NOT_CHECKED] - counts[KM_NOTED],
                                     counts[KM_CONTRADICTS]};
    const char *unexplained = counts[KM_UNEXPLAINED] ? document_text(document, "%zu unexplained, ",
                                                                     counts[KM_UNEXPLAINED])
                                                     : "";
    if (all.made || !document->audience.people)
        add_checks(document, view->analysis, &checks);
    document_record(document, LIST_VERDICTS,
                    all.contradictions ? "contradiction" : "no_contradiction", NULL,
                    "%zu agree, %zu explained, %s%zu contradiction%s, %zu not checked.",
                    counts[KM_AGREES], counts[KM_EXPLAINED], unexplained, all.contradictions,
                    km_plural((double)all.contradictions), counts[KM_NOT_CHECKED]);
    km_checks_free(&checks);
    return all;
}
