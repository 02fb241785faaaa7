#include "views/occupancy/occupancy.h"
#include "cli/command.h"
#include "cli/recompile.h"
#include "views/chart/curves.h"
#include "views/recompiled.h"
#include "views/render/render.h"

static int run(struct session *session)
{
    static const char *const current[] = {"sm_70", "sm_75",  "sm_80",  "sm_86", "sm_89",
                                          "sm_90", "sm_100", "sm_120", NULL};
    const struct launch_options *launch = &session->options->launch;
    const int format = session->options->output.format;
    session->depth = KM_DEPTH_NONE;
    if (launch->recompile && session->options->measure.program) {
        km_fail(&session->error, "--recompile reads a program's PTX, which a run does not record; "
                                 "give the program as a file, without --measure");
        return session_fail(session);
    }
    if (!session_load(session, KM_CHECK, current)) {
        if (session->analysis.profile && !session_has_input(session) &&
            !km_query_changes_launch(&session->query))
            km_fail(&session->error, "give a launch or a file, as in `kmodel occupancy --block 256 "
                                     "--regs 64` or `kmodel occupancy ./a.out`");
        return session_fail(session);
    }
    struct km_trials trials = {0};
    if (!recompile(session, &trials)) {
        km_trials_free(&trials);
        return session_fail(session);
    }
    const struct km_view view = km_view_of(&session->analysis, KM_BY_SHAPE);
    const struct launch_wishes wishes = {.blocks_per_sm = launch->blocks_per_sm.value,
                                         .least = launch->min_occupancy.value,
                                         .explain = launch->explain,
                                         .table_always = format == FORMAT_LATEX,
                                         .no_table = format == FORMAT_JSON,
                                         .order = (enum km_launch_order)launch->order,
                                         .only_failures = launch->only_failures,
                                         .recompiles = launch->recompile,
                                         .gate_in_text =
                                             format == FORMAT_MARKDOWN || format == FORMAT_HTML};
    const bool passes = describe_launches(&session->document, &view, &wishes);
    if (launch->recompile)
        describe_trials(&session->document, &view, &trials);
    km_trials_free(&trials);
    const int status = session_finish(session, passes ? STATUS_DONE : STATUS_CHECK_FAILED);
    return session_drawn(session, chart_occupancy(&session->options->chart, &view, &session->error),
                         status);
}

const struct command occupancy_command = {
    .name = "occupancy",
    .arguments = "[FILE...] [OPTION...]",
    .summary = "Can this launch run, how full does it make the GPU, and what limits it?",
    .examples = {"--device h100 --block 256 --regs 64", "./a.out --block 256",
                 "./a.out --block 256 --recompile",
                 "libops.so --device t4 --device a100 --min-occupancy 50",
                 "--device a100 --block 32..1024 --regs 32..128 --plot sweep.svg"},
    .groups = TAKES_KERNELS | TAKES(LAUNCH) | TAKES(ADVICE),
    .run = run,
};
