#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/hints.h"
#include "support/output.h"
#include "views/machine.h"

static void leave_evidence(struct document *document, struct km_ladder *ladder)
{
    struct km_error error;
    const char *evidence = km_ladder_evidence(ladder);
    char *stem = km_output_free_stem("kmodel-check", (const char *const[]){".txt", NULL});
    const char *path = document_text(document, "%s.txt", stem);
    if (evidence && km_output_write(path, evidence, strlen(evidence), false, &error))
        document_say(document, BLOCK_LINE, "If you report this as a bug, attach %s.", path);
    else if (evidence)
        document_say(document, BLOCK_ASIDE, "%s", error.message);
    free(stem);
}

static int diagnose(struct session *session, struct km_plan *plan)
{
    struct document *document = &session->document;
    struct km_ladder ladder = {wish_from_options(&session->options->measure, plan)};
    const bool ok = km_ladder_climb(&ladder, plan, &(struct km_run){0}, &session->error);
    describe_machine(document, &ladder, with_options);
    document_say(document, BLOCK_LINE, "--measure %s%s.", ok ? "would be " : "cannot work here: ",
                 with_options(&document->arena, ok ? ladder.way->title : session->error.message));
    if (session->options->measure.check)
        leave_evidence(document, &ladder);
    km_ladder_free(&ladder);
    return session_finish(session, ok ? STATUS_DONE : STATUS_UNAVAILABLE);
}

static int run(struct session *session)
{
    const struct options *options = session->options;
    struct km_plan plan = {0};
    const bool ok =
        (!options->file_count ||
         km_fail(&session->error, "doctor takes no files; leave out %s", options->files[0])) &&
        plan_from_options(&options->measure, &(struct measure_request){0}, &plan, &session->error);
    const int status = ok ? diagnose(session, &plan) : session_fail(session);
    km_plan_free(&plan);
    return status;
}

const struct command doctor_command = {
    .name = "doctor",
    .arguments = "[OPTION...]",
    .summary = "What can this machine measure, and how do I get what it lacks?",
    .examples = {"", "--check"},
    .groups = TAKES(FORMAT) | TAKES(MEASURE),
    .run = run,
};
