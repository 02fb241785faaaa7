#include "views/roofline.h"
#include "cli/command.h"
#include "views/chart/roofline.h"
#include "views/instructions.h"

static bool draw(struct session *session, const struct km_view *view)
{
    while (!chart_roofline(&session->options->chart, view, &session->error))
        if (!names_choose_again(session->options, &session->chosen, session->chosen.chart))
            return false;
    return true;
}

static int run(struct session *session)
{
    static const char *const common[] = {"v100",     "t4",   "a100",     "rtx-3090",
                                         "l4",       "l40s", "rtx-4090", "h100",
                                         "h200-sxm", "b200", "rtx-5090", NULL};
    struct options *options = session->options;
    const struct km_profile *profile = &session->profile;
    const bool instructions = options->chart.choices.instructions;
    session->wants_details = instructions;
    if (!names_check(options, &session->chosen, &session->error) ||
        !session_load(session, KM_COMPARE, common) || !session_check_grouping(session, profile))
        return session_fail(session);
    const bool only_devices = !profile->kernel_count && !profile->function_count &&
                              session->analysis.device_count && !options->measure.program;
    if ((!only_devices || instructions) && !session_needs_launches(session))
        return session_fail(session);
    const struct km_view view = km_view_of(
        &session->analysis, session_grouping(session, session->document.audience.people));
    (instructions ? describe_instructions : describe_roofline)(&session->document, &view);
    if (options->measure.program)
        names_choose(options, &session->chosen);
    const int status = session_finish(session, STATUS_DONE);
    /* A chart is for people, whatever the format of the table. */
    const struct km_view drawn =
        session_grouping(session, true) == KM_BY_OPERATOR && !view.of_operators
            ? km_view_of(&session->analysis, KM_BY_OPERATOR)
            : view;
    return session_drawn(session, draw(session, &drawn), status);
}

const struct command roofline_command = {
    .name = "roofline",
    .arguments = "[FILE...] [OPTION...] [--measure PROGRAM [ARG...]]",
    .summary = "How fast could my kernels go on this GPU, and how near do they come?",
    .examples = {"--measure ./a.out", "--device a100 --device h100 --plot roofs.svg",
                 "report.ncu-rep --plot roof.pdf --style ieee --save run.occ",
                 "--device t4 --point gemm:flops=268M,bytes=4.74M,time=1.18ms"},
    .groups = TAKES_KERNELS | TAKES(COUNTS) | TAKES(ROWS),
    .run = run,
};
