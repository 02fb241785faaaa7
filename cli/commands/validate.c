#include "cli/command.h"
#include "views/chart/roofline.h"
#include "views/checks.h"

static int run(struct session *session)
{
    session->wants_details = true;
    if (!session_load(session, KM_DESCRIBE, NULL) || !session_needs_launches(session))
        return session_fail(session);
    const struct km_view view = km_view_of(&session->analysis, KM_BY_SHAPE);
    const struct check_counts counts = describe_checks(&session->document, &view);
    const int status =
        session_finish(session, counts.contradictions ? STATUS_CHECK_FAILED : STATUS_DONE);
    if (counts.made)
        return session_drawn(
            session, chart_roofline(&session->options->chart, &view, &session->error), status);
    km_fail(&session->error, "nothing could be checked; give counters (--measure, or an Nsight "
                             "Compute report), a GPU (--device) or declared counts (--expect)");
    return session_fail(session);
}

const struct command validate_command = {
    .name = "validate",
    .arguments = "FILE... [OPTION...] [--measure PROGRAM [ARG...]]",
    .summary = "Do the model, my declared counts and the counters agree?",
    .examples = {"report.ncu-rep", "--expect saxpy:flops=32M,bytes=192M --measure ./a.out",
                 "--device t4 --point naive:flops=268435456,bytes=4.74M,time=1.18ms --expect "
                 "naive:flops=268435456,bytes=1Gi"},
    .groups = TAKES_KERNELS | TAKES(COUNTS),
    .run = run,
};
