#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/live/cures.h"
#include "cli/live/options.h"
#include "cli/message.h"
#include "collector/run/ladder.h"
#include "collector/run/ncu.h"
#include "support/output.h"
#include "support/process.h"
#include "views/machine.h"

struct visit {
    struct document *document;
    struct table *table;
    struct km_ladder ladder;
};

static void add(struct visit *visit, enum machine_part part, bool present, const char *found)
{
    machine_add(visit->document, visit->table, part, present,
                with_options(&visit->document->arena, found));
}

static void check_machine(struct visit *visit)
{
    const struct km_machine *machine = &visit->ladder.machine;
    struct document *document = visit->document;
    const int driver = machine->driver_version;
    if (!machine->asked)
        add(visit, PART_BUILD, false, KM_NO_HELPERS);
    if (driver > 0)
        add(visit, PART_DRIVER, true,
            document_text(document, "supports CUDA %d.%d", driver / 1000, driver % 1000 / 10));
    if (machine->failure)
        add(visit, driver > 0 ? PART_GPU : PART_DRIVER, false, machine->failure);
    for (size_t i = 0; i < machine->gpu_count; i++)
        add(visit, PART_GPU, true,
            document_text(document, "%zu: %s (sm_%d)", i, machine->gpus[i].name,
                          machine->gpus[i].compute_capability));
    if (machine->cupti)
        add(visit, PART_CUPTI, true,
            document_text(document, "%s at %s",
                          *machine->cupti_release ? machine->cupti_release : "untried,",
                          machine->cupti));
    else if (machine->asked && machine->no_cupti)
        add(visit, PART_CUPTI, false, machine->no_cupti);
    const struct km_way *way = visit->ladder.way;
    const char *against = km_ladder_against_cupti(&visit->ladder);
    if (way && way->backend == KM_BACKEND_CUPTI)
        add(visit, PART_COUNTERS, true, "allowed");
    else if (against && machine->cupti)
        add(visit, PART_COUNTERS, false, against);
}

/* Reports the line of `program --version` that has `word`. */
static void check_program(struct visit *visit, enum machine_part part, const char *program,
                          const char *word, const char *cure)
{
    struct km_error error;
    struct km_process process = {0};
    const bool ran =
        km_process_run((const char *[]){program, "--version", NULL}, "", 0, &process, &error);
    const char *version = ran && process.status == 0 ? strstr(process.output.bytes, word) : NULL;
    add(visit, part, version,
        version ? document_text(visit->document, "%.*s, run as %s", (int)strcspn(version, "\n"),
                                version, program)
                : document_text(visit->document, "%s %s; %s", program,
                                ran ? "does not work" : "is not installed", cure));
    km_process_free(&process);
}

static void check_programs(struct visit *visit)
{
    struct km_error error;
    char *ncu = km_ncu_find(visit->ladder.wish.ncu, km_machine_capability(&visit->ladder.machine),
                            false, &error);
    if (ncu)
        check_program(visit, PART_NCU, ncu, "Version", "install Nsight Compute again");
    else
        add(visit, PART_NCU, false, error.message);
    free(ncu);
    check_program(visit, PART_GNUPLOT, "gnuplot", "gnuplot",
                  "install gnuplot-nox with apt, or gnuplot from conda-forge");
}

static void list_ways(struct visit *visit)
{
    struct table *table = NULL;
    for (size_t i = 0; i < KM_WAYS; i++) {
        const struct km_step_taken step = km_ladder_step(&visit->ladder, &km_ways[i]);
        if (!step.state)
            continue;
        table = table ? table : ways_table(visit->document);
        ways_add(visit->document, table, km_ways[i].name, step.state, step.passed,
                 with_options(&visit->document->arena, step.details));
    }
}

static void leave_evidence(struct visit *visit)
{
    struct km_error error;
    const char *evidence = km_ladder_evidence(&visit->ladder);
    char *stem = km_output_free_stem("kmodel-check", (const char *const[]){".txt", NULL});
    const char *path = document_text(visit->document, "%s.txt", stem);
    if (evidence && km_output_write(path, evidence, strlen(evidence), false, &error))
        document_say(visit->document, BLOCK_LINE, "If you report this as a bug, attach %s.", path);
    else if (evidence)
        document_say(visit->document, BLOCK_ASIDE, "%s", error.message);
    free(stem);
}

static int diagnose(struct session *session, struct km_plan *plan)
{
    struct document *document = &session->document;
    struct visit visit = {
        document, machine_table(document), {wish_from_options(&session->options->measure, plan)}};
    const bool ok = km_ladder_climb(&visit.ladder, plan, &(struct km_run){0}, &session->error);
    check_machine(&visit);
    check_programs(&visit);
    list_ways(&visit);
    document_say(
        document, BLOCK_LINE, "--measure %s%s.", ok ? "would be " : "cannot work here: ",
        with_options(&document->arena, ok ? visit.ladder.way->title : session->error.message));
    if (session->options->measure.check)
        leave_evidence(&visit);
    km_ladder_free(&visit.ladder);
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
