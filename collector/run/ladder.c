#include "collector/run/ladder.h"

#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "collector/run/fields.h"
#include "collector/run/memo.h"
#include "collector/run/ncu.h"

/* Before CUDA 13.0 Update 1, pausing the trace could deadlock, and too seldom for a check to see.
 */
enum { FIRST_CUPTI_TO_PAUSE = 130001 };

/* What failed is tried again after this long, since its cause may have been mended. */
enum { FAILURE_SECONDS = 7 * 24 * 3600 };

#define TEXT(ladder, ...) km_arena_format(&(ladder)->arena, __VA_ARGS__)

static struct km_way_trial *trial_of(struct km_ladder *ladder, const struct km_way *way)
{
    return &ladder->trials[way - km_ways];
}

/* Memory */

static const char *next_text(struct km_ladder *ladder, char **fields)
{
    const char *text = km_field_text(fields);
    return *text ? TEXT(ladder, "%s", text) : NULL;
}

static void take_trial(void *context, char *fields)
{
    struct km_ladder *ladder = context;
    const struct km_way *way = km_way_find(km_field_text(&fields));
    struct km_way_trial trial = {(enum km_way_verdict)km_field_int(&fields)};
    trial.time = km_field_long(&fields);
    trial.reason = next_text(ladder, &fields);
    trial.graph_reason = next_text(ladder, &fields);
    trial.chip = next_text(ladder, &fields);
    const bool flawless = trial.verdict == KM_PASSED && !trial.graph_reason;
    if (way && trial.verdict < KM_BUSY && (trial.verdict == KM_PASSED || trial.reason) &&
        (flawless || time(NULL) - trial.time < FAILURE_SECONDS))
        *trial_of(ladder, way) = trial;
}

static void take_own(void *context, char *fields)
{
    struct km_ladder *ladder = context;
    ladder->own_cupti = next_text(ladder, &fields);
}

static void recall(struct km_ladder *ladder, const char *kind, const char *key)
{
    static const struct km_line_kind kinds[] = {{"trial", take_trial}, {"own", take_own}, {0}};
    FILE *stream = km_memo_open(kind, key);
    if (!stream)
        return;
    km_lines_read(stream, kinds, ladder);
    fclose(stream);
}

/* What fails while the counters are busy may fail for that reason alone. */
static void remember(const struct km_ladder *ladder)
{
    char *text;
    size_t size;
    bool busy = false;
    FILE *stream = open_memstream(&text, &size);
    for (size_t i = 0; i < KM_WAYS; i++) {
        const struct km_way_trial *trial = &ladder->trials[i];
        busy |= trial->verdict == KM_BUSY;
        if (trial->verdict == KM_UNTRIED || (busy && trial->verdict != KM_PASSED))
            continue;
        fprintf(stream, "trial\t%s\t%d\t%lld", km_ways[i].name, (int)trial->verdict, trial->time);
        km_put_text(stream, trial->reason ? trial->reason : "");
        km_put_text(stream, trial->graph_reason ? trial->graph_reason : "");
        km_put_line(stream, "", trial->chip ? trial->chip : "");
    }
    fclose(stream);
    km_memo_write("check", ladder->key, text);
    free(text);
}

/* The machine */

static const char *program_key(struct km_ladder *ladder)
{
    char here[PATH_MAX];
    const char *program = ladder->wish.program;
    return *program != '/' && getcwd(here, sizeof here) ? TEXT(ladder, "%s/%s", here, program)
                                                        : program;
}

/* PyTorch loads the CUPTI of its Python installation, whichever kmodel would have chosen. */
static void find_own_cupti(struct km_ladder *ladder)
{
    const char *program = ladder->wish.program;
    if (!program)
        return;
    recall(ladder, "program", program_key(ladder));
    const char *pattern =
        TEXT(ladder, "%.*s../lib/python3*/{site,dist}-packages/nvidia/*/lib/libcupti.so*",
             (int)(basename(program) - program), program);
    glob_t found = {0};
    if (!ladder->own_cupti && glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        ladder->own_cupti = TEXT(ladder, "%s", found.gl_pathv[found.gl_pathc - 1]);
    globfree(&found);
}

static void survey(struct km_ladder *ladder)
{
    const struct km_wish *wish = &ladder->wish;
    struct km_machine *machine = &ladder->machine;
    const bool afresh = wish->afresh || !wish->program;
    find_own_cupti(ladder);
    km_machine_describe(wish->cupti ? wish->cupti : ladder->own_cupti, afresh, machine);
    if (!wish->cupti && ladder->own_cupti && !machine->cupti) {
        km_machine_free(machine);
        km_machine_describe(NULL, afresh, machine);
    }
    ladder->key = TEXT(ladder, "%s\n%s", machine->identity ? machine->identity : "",
                       wish->ncu ? wish->ncu : "");
    if (!wish->afresh)
        recall(ladder, "check", ladder->key);
}

/* The ladder */

static bool is_wanted(const struct km_wish *wish, const struct km_plan *plan,
                      const struct km_way *way)
{
    if (wish->way)
        return way == wish->way;
    if (wish->backend != KM_BACKEND_AUTO)
        return way->backend == wish->backend;
    if (way->backend == KM_BACKEND_TIME)
        return !plan->cold;
    return !wish->launcher && !wish->in_job;
}

static const char *find_ncu(struct km_ladder *ladder)
{
    struct km_error error;
    const bool proven = trial_of(ladder, km_way_find("ncu"))->verdict != KM_UNTRIED;
    char *path =
        km_ncu_find(ladder->wish.ncu, km_machine_capability(&ladder->machine), proven, &error);
    ladder->ncu = path ? TEXT(ladder, "%s", path) : NULL;
    free(path);
    return ladder->ncu ? NULL : TEXT(ladder, "%s", error.message);
}

static const char *obstacle_to(struct km_ladder *ladder, const struct km_way *way)
{
    const struct km_machine *machine = &ladder->machine;
    if (way->backend == KM_BACKEND_NCU)
        return find_ncu(ladder);
    /* A back end that was asked for by name may rely on a CUPTI that only the program can find. */
    if (!machine->cupti)
        return machine->asked && (ladder->wish.backend != KM_BACKEND_AUTO || ladder->wish.way)
                   ? NULL
                   : machine->no_cupti;
    for (const struct km_way *better = km_ways; better < way && way->backend == KM_BACKEND_CUPTI;
         better++)
        if (trial_of(ladder, better)->verdict >= KM_REFUSED)
            return "it needs the same counters";
    if (way->settings.tracing == KM_TRACING_PAUSED && !ladder->wish.way &&
        machine->cupti_version < FIRST_CUPTI_TO_PAUSE)
        return "a CUPTI before CUDA 13.0 Update 1 can hang when its trace is paused";
    return NULL;
}

/* The ranks of a job would all try the same GPU at once. */
static bool can_try(const struct km_ladder *ladder, const struct km_way *way)
{
    const struct km_wish *wish = &ladder->wish;
    if (wish->way || wish->in_job || ladder->machine.failure || !ladder->machine.asked)
        return false;
    return way->backend == KM_BACKEND_NCU ? wish->backend == KM_BACKEND_AUTO || !wish->program
                                          : ladder->machine.cupti != NULL;
}

/* Sets `ladder->way` if the way will do. */
static bool step_on(struct km_ladder *ladder, const struct km_way *way, struct km_run *run,
                    struct km_error *error)
{
    struct km_way_trial *trial = trial_of(ladder, way);
    if (!is_wanted(&ladder->wish, run->plan, way) ||
        (ladder->obstacles[way - km_ways] = obstacle_to(ladder, way)))
        return true;
    run->way = way;
    run->ncu = ladder->ncu;
    if (trial->verdict == KM_UNTRIED && can_try(ladder, way)) {
        if (!ladder->checked && ladder->wish.on_check)
            ladder->wish.on_check();
        ladder->checked = true;
        if (!km_trial_run(run, trial, &ladder->arena, error))
            return false;
    }
    /* Timing is the last resort, and a run that is only timed shows its own gaps. */
    const bool insisted =
        ladder->wish.way || (way->backend == KM_BACKEND_NCU &&
                             ladder->wish.backend == KM_BACKEND_NCU && ladder->wish.program);
    if (trial->verdict <= KM_PASSED || insisted ||
        (way->backend == KM_BACKEND_TIME && trial->verdict != KM_HARMED))
        ladder->way = way;
    return true;
}

static const char *failure_of(struct km_ladder *ladder, const struct km_way *way)
{
    const struct km_way_trial *trial = trial_of(ladder, way);
    if (trial->verdict == KM_WRONG || trial->verdict == KM_HARMED)
        return TEXT(ladder, "the way \"%s\" failed, since %s", way->name, trial->reason);
    return trial->reason ? trial->reason : ladder->obstacles[way - km_ways];
}

/* A refusal says more than a failure, and a failure more than an obstacle. */
const char *km_ladder_against_cupti(struct km_ladder *ladder)
{
    const struct km_way *cause = km_ways;
    for (const struct km_way *way = km_ways; way->backend == KM_BACKEND_CUPTI && way != ladder->way;
         way++)
        if (trial_of(ladder, way)->verdict >= KM_REFUSED ||
            (!trial_of(ladder, cause)->reason && trial_of(ladder, way)->reason))
            cause = way;
    return failure_of(ladder, cause);
}

static const char *why_not_better(struct km_ladder *ladder)
{
    const char *reason = km_ladder_against_cupti(ladder);
    for (const struct km_way *way = km_way_find("ncu");
         way < (ladder->way ? ladder->way : km_ways + KM_WAYS); way++) {
        const char *failure = failure_of(ladder, way);
        if (failure && !(reason && strstr(reason, failure)))
            reason = reason ? TEXT(ladder, "%s; and %s", reason, failure) : failure;
    }
    return reason;
}

struct km_step_taken km_ladder_step(struct km_ladder *ladder, const struct km_way *way)
{
    static const char *const states[] = {[KM_PASSED] = "passed",
                                         [KM_WRONG] = "wrong",
                                         [KM_HARMED] = "failed",
                                         [KM_REFUSED] = "refused",
                                         [KM_BUSY] = "busy"};
    const struct km_way_trial *trial = trial_of(ladder, way);
    const char *obstacle = ladder->obstacles[way - km_ways];
    if (trial->verdict == KM_UNTRIED)
        return (struct km_step_taken){obstacle ? "skipped" : NULL, obstacle};
    const char *details = trial->graph_reason ? TEXT(ladder, "%s, except in graphs: %s", way->title,
                                                     trial->graph_reason)
                                              : way->title;
    return (struct km_step_taken){states[trial->verdict], trial->reason ? trial->reason : details,
                                  trial->verdict == KM_PASSED};
}

static const char *explain(struct km_ladder *ladder, const struct km_plan *plan)
{
    const struct km_wish *wish = &ladder->wish;
    const struct km_way *way = ladder->way;
    const struct km_way_trial *trial = trial_of(ladder, way);
    const char *standing = trial->verdict == KM_PASSED ? "passed the self-check"
                           : trial->verdict
                               ? TEXT(ladder, "failed the self-check, as %s", trial->reason)
                               : "not checked";
    const char *reason = wish->way || wish->backend > KM_BACKEND_CUPTI ? "that was asked for"
                                                                       : why_not_better(ladder);
    if (way->backend == KM_BACKEND_TIME && wish->backend == KM_BACKEND_AUTO &&
        (wish->launcher || wish->in_job))
        reason = "the ranks of a job wait for each other; to count them, " KM_CURE_COUNT;
    else if (reason && !ladder->checked && !wish->way && wish->backend <= KM_BACKEND_CUPTI &&
             km_ladder_against_cupti(ladder) != ladder->obstacles[0])
        reason = TEXT(ladder, "%s. If that has been mended, " KM_CURE_CHECK, reason);
    if (!reason && plan->cold && way->backend == KM_BACKEND_NCU)
        reason = "it alone empties the caches before every pass";
    return TEXT(ladder, "%s (%s)%s%s", way->title, standing, reason ? ": " : "",
                reason ? reason : "");
}

static void adopt(struct km_ladder *ladder, struct km_plan *plan)
{
    const struct km_wish *wish = &ladder->wish;
    ladder->line = explain(ladder, plan);
    plan->way = ladder->way->settings;
    plan->way.no_graphs = !wish->way && trial_of(ladder, ladder->way)->graph_reason;
    plan->counting = ladder->way->backend == KM_BACKEND_TIME          ? KM_COUNT_NOTHING
                     : wish->backend == KM_BACKEND_AUTO && !wish->way ? KM_COUNT_OUTSIDE_JOBS
                                                                      : KM_COUNT_EVERYWHERE;
}

bool km_ladder_climb(struct km_ladder *ladder, struct km_plan *plan, struct km_run *run,
                     struct km_error *error)
{
    const struct km_wish *wish = &ladder->wish;
    const struct km_machine *machine = &ladder->machine;
    survey(ladder);
    plan->cupti = machine->cupti;
    run->plan = plan;
    run->capability = km_machine_capability(machine);
    run->driver = machine->driver_version;
    run->preload =
        wish->cupti && machine->cupti && ladder->own_cupti && !strpbrk(machine->cupti, " :");
    if (machine->failure && !(wish->launcher && machine->cupti))
        return km_lack(error, "%s", machine->failure);
    if (wish->cupti && machine->no_cupti)
        return km_lack(error, "%s", machine->no_cupti);
    bool ok = !plan->cold || step_on(ladder, km_way_find("ncu"), run, error);
    for (const struct km_way *way = km_ways; way < km_ways + KM_WAYS && ok && !ladder->way; way++)
        ok = step_on(ladder, way, run, error);
    if (ladder->checked)
        remember(ladder);
    if (ok && ladder->way)
        adopt(ladder, plan);
    else if (ok && why_not_better(ladder))
        return km_lack(error, "%s%s", plan->cold ? "cold caches need counters, and " : "",
                       why_not_better(ladder));
    else if (ok)
        return km_lack(error, "cold caches need counters, and the ranks of a job are only timed "
                              "unless you " KM_CURE_COUNT);
    return ok;
}

bool km_ladder_check_metrics(struct km_ladder *ladder, const struct km_plan *plan,
                             struct km_error *error)
{
    const char *chip =
        ladder->way->backend == KM_BACKEND_CUPTI ? trial_of(ladder, ladder->way)->chip : NULL;
    const char *unknown = chip ? km_machine_unknown_metric(&ladder->machine, plan, chip) : NULL;
    return !unknown ||
           km_fail(
               error,
               "%s cannot be counted on this %s; give a whole name, with a suffix such as "
               ".sum, from ncu's list of metrics. For those of PCIe and NVLink, " KM_CURE_USE_NCU,
               unknown, chip);
}

/* After the run */

static bool has_crashed(int wait_status)
{
    const int number =
        WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status) - 128;
    return number == SIGSEGV || number == SIGBUS || number == SIGABRT || number == SIGILL ||
           number == SIGFPE;
}

const char *km_ladder_learn(struct km_ladder *ladder, const struct km_run *run)
{
    const struct km_outcome *outcome = &run->outcome;
    struct km_way_trial *trial = trial_of(ladder, ladder->way);
    if (outcome->own_cupti)
        km_memo_write("program", program_key(ladder),
                      TEXT(ladder, "own\t%s\n", outcome->own_cupti));
    if (outcome->own_cupti || trial->verdict != KM_PASSED || ladder->wish.way ||
        ladder->way->backend != KM_BACKEND_CUPTI)
        return NULL;
    const bool died = outcome->died_counting && has_crashed(run->wait_status);
    const bool lost =
        outcome->missing && outcome->samples && ladder->way->settings.tracing == KM_TRACING_PAUSED;
    for (size_t i = 0; i < KM_WAYS && lost; i++)
        if (km_ways[i].settings.tracing == KM_TRACING_PAUSED)
            ladder->trials[i] = (struct km_way_trial){
                KM_WRONG, time(NULL),
                "in an earlier run, launches went missing from a trace that had been paused"};
    if (died)
        *trial = (struct km_way_trial){
            KM_HARMED, time(NULL),
            "in an earlier run, a program crashed while it was being counted"};
    else if (outcome->trouble && !lost)
        *trial = (struct km_way_trial){KM_UNTRIED};
    if (died || lost || outcome->trouble)
        remember(ladder);
    return died || lost
               ? "the next run will measure in a more careful way; to undo that, " KM_CURE_CHECK
               : NULL;
}

const char *km_ladder_evidence(struct km_ladder *ladder)
{
    const struct km_machine *machine = &ladder->machine;
    const char *text = "";
    for (size_t i = 0; i < KM_WAYS; i++) {
        const struct km_way_trial *trial = &ladder->trials[i];
        const char *reason = trial->reason ? trial->reason : trial->graph_reason;
        if (trial->evidence)
            text = TEXT(ladder, "%s\n%s%s: %.*s\n%s", text, km_ways[i].name,
                        trial->reason ? "" : ", with a graph", (int)strcspn(reason, "/"), reason,
                        trial->evidence);
    }
    if (!*text)
        return NULL;
    for (size_t i = machine->gpu_count; i-- > 0;)
        text = TEXT(ladder, "GPU %zu: %s, sm_%d\n%s", i, machine->gpus[i].name,
                    machine->gpus[i].compute_capability, text);
    return TEXT(ladder, "kmodel " KM_VERSION ", driver for CUDA %d, CUPTI %d\n%s",
                machine->driver_version, machine->cupti_version, text);
}

void km_ladder_free(struct km_ladder *ladder)
{
    km_machine_free(&ladder->machine);
    km_arena_free(&ladder->arena);
}
