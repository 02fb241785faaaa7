#include "cli/command.h"
#include "views/chart/bars.h"
#include "views/render/render.h"
#include "views/report/answer.h"
#include "views/report/listings.h"

static void add_listings(struct session *session, const struct km_view *view,
                         const struct km_view *shapes)
{
    const struct options *options = session->options;
    struct document *document = &session->document;
    const char *raw = options->output.raw;
    struct km_pattern pattern = {0};
    if (options->report.details || options->report.explain)
        add_details(document, shapes, options->report.explain);
    if (options->report.launches)
        add_launches(document, view->of_operators ? shapes : view);
    if (options->report.settings)
        add_settings(document, view);
    /* JSON holds them all already. */
    if (raw && (*raw || options->output.format != FORMAT_JSON) &&
        km_pattern_init(&pattern, raw, &session->error))
        add_raw_metrics(document, shapes, &pattern);
    km_pattern_free(&pattern);
}

static int run(struct session *session)
{
    const struct options *options = session->options;
    struct document *document = &session->document;
    const bool as_page = options->output.format == FORMAT_HTML;
    session->wants_details = options->report.details || options->report.explain || as_page;
    session->finds = true;
    session->depth = KM_DEPTH_LINES;
    if (!session_load(session, KM_SELECT, NULL) || !session_needs_launches(session) ||
        !session_check_grouping(session, &session->profile))
        return session_fail(session);
    const enum km_grouping grouping = session_grouping(session, document->audience.people);
    const struct km_view view = km_view_by_stake(&session->analysis, grouping);
    /* Counters describe one launch shape. */
    const struct km_view shapes = km_grouping_mixes_shapes(grouping) || view.of_operators
                                      ? km_view_by_stake(&session->analysis, KM_BY_SHAPE)
                                      : view;
    if (!as_page)
        describe_report(document, &view, &shapes, options->output.format == FORMAT_TEXT);
    add_listings(session, &view, &shapes);
    const int status = session_show(session, as_page ? &view : NULL, STATUS_DONE);
    return session_drawn(session, chart_times(&options->chart, &view, &session->error), status);
}

const struct command report_command = {
    .name = "report",
    .arguments = "FILE... [OPTION...] [--measure PROGRAM [ARG...]]",
    .summary = "Where did the time go, and why is each kernel slow?",
    .examples = {"trace.json.gz --group base", "report.ncu-rep --kernel gemm --explain",
                 "run.occ --format html > run.html", "report.ncu-rep --raw dram__bytes",
                 "--details --measure ./a.out"},
    .groups = TAKES_KERNELS | TAKES(COUNTS) | TAKES(ANY_ROWS) | TAKES(REPORT) | TAKES(SOURCE_DIR),
    .run = run,
};
