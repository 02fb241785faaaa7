#include "cli/command.h"
#include "views/chart/predictions.h"
#include "views/predict/predictions.h"

/* Here --device names the targets, and --from has the part that --device has elsewhere. */
static bool ask(struct session *session, struct km_target **targets, size_t *count)
{
    struct options *options = session->options;
    const struct km_target clocks = {.sm_hz = options->predict.sm_hz,
                                     .dram_hz = options->predict.dram_hz};
    if (!session_ask(session, KM_DESCRIBE))
        return false;
    *targets = km_targets_of(&session->query, &clocks, &session->document.arena, count);
    const struct texts devices = options->input.devices;
    options->input.devices = options->predict.from;
    options->predict.from = devices;
    return true;
}

static int run(struct session *session)
{
    const struct options *options = session->options;
    struct km_target *targets = NULL;
    size_t count = 0;
    session->wants_details = true;
    if (!ask(session, &targets, &count) || !session_load(session, KM_DESCRIBE, NULL) ||
        !session_needs_launches(session) || !session_check_grouping(session, &session->profile))
        return session_fail(session);
    /* A launch belongs to a kernel, so that is what people then get. */
    const bool people = session->document.audience.people && !km_target_changes_launch(targets);
    const struct km_view view = km_view_of(&session->analysis, session_grouping(session, people));
    struct km_projections projections;
    if (!km_predict_run(&view, targets, count, &projections, &session->error)) {
        session_refused(session, &session->analysis);
        return session_fail(session);
    }
    describe_predictions(&session->document, &projections, options->launch.explain);
    const int status = session_finish(session, STATUS_DONE);
    if (projections.items->covered > 0)
        return session_drawn(
            session, chart_predictions(&options->chart, &projections, &session->error), status);
    km_fail(&session->error, "nothing could be predicted, for the reasons given");
    return session_fail(session);
}

const struct command predict_command = {
    .name = "predict",
    .arguments = "FILE... [OPTION...] [--measure PROGRAM [ARG...]]",
    .summary = "How long would it take on another GPU, clock or launch?",
    .examples = {"report.ncu-rep --device h100",
                 "trace.json.gz --device a100 --device l40s --group operator",
                 "report.ncu-rep --clock 1200 --explain",
                 "report.ncu-rep --kernel gemm --block 64..512:64"},
    .groups = TAKES_KERNELS | TAKES(PREDICT) | TAKES(ROWS) | TAKES(COUNTS),
    .run = run,
};
