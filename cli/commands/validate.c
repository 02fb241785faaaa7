#include "analysis/checks/checks.h"
#include "cli/command.h"
#include "cli/message.h"
#include "model/device.h"
#include "views/describe.h"

static const struct column columns[] = {
    {NULL, "kernel"},
    {NULL, "grid"},
    {NULL, "block"},
    {NULL, "device"},
    {"Check", "check", KM_UNIT_TEXT},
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
    if (check->unit == KM_UNIT_PERCENT && !isnan(ratio))
        return text_cell(
            document_text(document, "%+.1f pts", 100 * (check->measured - check->predicted)));
    if (isfinite(ratio) && ratio > 0 && (ratio > 3 || ratio < 0.1))
        return text_cell(document_text(document, ratio > 1 ? "x %s" : "1 / %s",
                                       km_show(fmax(ratio, 1 / ratio), KM_UNIT_NUMBER).text));
    return number_cell(ratio - 1);
}

static void add_check(struct document *document, struct table *table,
                      const struct km_profile *profile, const struct km_check *check)
{
    static const enum cell_mark marks[KM_VERDICTS] = {
        [KM_AGREES] = MARK_GOOD, [KM_CONTRADICTS] = MARK_BAD};
    const struct km_kernel *kernel = check->kernel;
    table_add(table,
              (struct cell[KM_COUNT(columns)]){
                  text_cell(kernel ? kernel->name : NULL),
                  text_cell(kernel ? describe_dimensions(document, kernel->launch.grid) : NULL),
                  text_cell(kernel ? describe_dimensions(document, kernel->launch.block) : NULL),
                  text_cell(km_device_title(&profile->devices[check->device])),
                  text_cell(check->name),
                  unit_cell(check->predicted, check->unit),
                  unit_cell(check->measured, check->unit),
                  difference_cell(document, check),
                  number_cell(check->measured - check->predicted),
                  marked(text_cell(km_verdict_name(check->verdict)), marks[check->verdict]),
                  text_cell(document_text(document, "%s", check->text)),
              });
}

static void describe_checks(struct session *session, const struct km_checks *checks)
{
    struct document *document = &session->document;
    const struct km_profile *profile = &session->profile;
    struct table *table = NULL;
    for (const struct km_check *check = checks->items; check < checks->items + checks->count;
         check++) {
        const struct km_device *device = &profile->devices[check->device];
        if (!table || check->kernel != check[-1].kernel || check->device != check[-1].device)
            table = session_part(session, table,
                                 check->kernel ? describe_kernel(document, profile, check->kernel)
                                               : describe_device(document, device),
                                 "checks", columns, KM_COUNT(columns));
        add_check(document, table, profile, check);
    }
}

static int run(struct session *session)
{
    session->profile.keep_raw = true;
    session->wants_details = true;
    if (!session_load(session))
        return session_fail(session);
    if (session->options->measure.dry_run)
        return STATUS_DONE;
    if (!session_needs_launches(session))
        return session_fail(session);
    km_profile_model(&session->profile);
    const struct km_view view = km_profile_view(&session->profile, KM_BY_SHAPE);
    struct km_checks checks = run_checks(session, &view);
    size_t counts[KM_VERDICTS] = {0};
    for (size_t i = 0; i < checks.count; i++)
        counts[checks.items[i].verdict]++;
    const bool any = checks.count > counts[KM_NOT_CHECKED] + counts[KM_NOTED];
    const char *unexplained =
        counts[KM_UNEXPLAINED]
            ? document_text(&session->document, "%zu unexplained, ", counts[KM_UNEXPLAINED])
            : "";
    if (any || !session_is_for_people(session))
        describe_checks(session, &checks);

    document_say(&session->document, BLOCK_NOTE,
                 "%zu agree, %zu explained, %s%zu contradiction%s, %zu not checked.",
                 counts[KM_AGREES], counts[KM_EXPLAINED], unexplained, counts[KM_CONTRADICTS],
                 plural((double)counts[KM_CONTRADICTS]), counts[KM_NOT_CHECKED]);
    const int status =
        session_finish(session, counts[KM_CONTRADICTS] ? STATUS_CHECK_FAILED : STATUS_DONE);
    km_checks_free(&checks);
    if (any)
        return session_drawn(
            session, chart_roofline(&session->options->chart, &view, &session->error), status);
    km_fail(&session->error, "nothing could be checked; give counters (--measure, or an Nsight "
                             "Compute report), a GPU (--device) or paper counts (--expect)");
    return session_fail(session);
}

const struct command validate_command = {
    .name = "validate",
    .arguments = "FILE... [OPTION...] [--measure PROGRAM [ARG...]]",
    .summary = "Do the model, my paper counts and the counters agree?",
    .examples = {"report.ncu-rep", "--expect saxpy:flops=32M,bytes=192M --measure ./a.out",
                 "--device t4 --point naive:flops=268435456,bytes=4.74M,time=1.18ms --expect "
                 "naive:flops=268435456,bytes=1Gi"},
    .groups = TAKES_KERNELS | TAKES(COUNTS),
    .run = run,
};
