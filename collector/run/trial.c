#include "collector/run/trial.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "collector/run/cures.h"
#include "collector/run/folder.h"
#include "collector/run/known.h"
#include "collector/run/memo.h"
#include "collector/run/metrics.h"
#include "model/metrics/counters.h"
#include "support/text.h"
#include "support/units.h"

enum { USUAL_SECONDS = 20, LONGEST_SECONDS = 120, MOST_EVIDENCE_LINES = 40 };

static const double bytes_tolerance = 0.1;

/* GDDR memory, whose bus is narrow, moves the codes of ECC along with the data. */
enum { WIDEST_GDDR_BITS = 512 };
static const double gddr_excess = 0.4;

/* The figures */

static bool has_right_counts(const struct km_way *way, const struct km_kernel *kernel,
                             const struct km_device *gpu, struct km_error *error)
{
    const double threads = km_volume(kernel->launch.grid) * KM_KNOWN_THREADS;
    const bool adds = strcmp(kernel->name, KM_KNOWN_ADD) == 0;
    const double flops = adds ? 2.0 * KM_KNOWN_FMAS * threads : 0;
    bool has_flops = way->settings.never_patch;
    double bytes = NAN; /* the nearest, since other programs' traffic is counted too */
    for (size_t i = 0; i < kernel->sample_count; i++) {
        const struct km_work work = km_sample_work(&kernel->samples[i], &kernel->launch, gpu);
        const double counted = work.flops[KM_FP32].value;
        if (!isnan(counted) && counted != flops)
            return km_lack(error, "it counted %.0f FLOPs where there are %.0f", counted, flops);
        has_flops |= !isnan(counted);
        if (!(fabs(work.bytes[KM_DRAM].value - 32 * threads) > fabs(bytes - 32 * threads)))
            bytes = work.bytes[KM_DRAM].value;
    }
    if (!kernel->sample_count || !has_flops)
        return km_lack(error, "it gave no %s for %s", kernel->sample_count ? "FLOPs" : "counts",
                       kernel->name);
    const double excess = bytes / (32 * threads) - 1;
    const bool wrong = excess < -bytes_tolerance ||
                       excess > (gpu->bus_bits <= WIDEST_GDDR_BITS ? gddr_excess : bytes_tolerance);
    /* A GPU that shares the host's memory has only an estimate of its bytes. */
    return adds || gpu->integrated || !wrong ||
           km_lack(error, "it counted %.0f bytes where there are %.0f", bytes, 32 * threads);
}

static bool has_right_figures(const struct km_run *run, bool graph,
                              const struct km_profile *profile, struct km_error *error)
{
    const struct km_way *way = run->way;
    const size_t kernels = graph ? 2 : 3;
    size_t timed = 0;
    for (size_t i = 0; i < profile->kernel_count; i++)
        timed += profile->kernels[i].duration_count;
    if (way->settings.tracing != KM_TRACING_NEVER && timed != kernels * KM_KNOWN_LAUNCHES)
        return km_lack(error, "it timed %zu launches where there are %zu", timed,
                       kernels * KM_KNOWN_LAUNCHES);
    if (profile->kernel_count != kernels)
        return km_lack(error, "it found %zu kernels where there are %zu", profile->kernel_count,
                       kernels);
    for (size_t i = 0; i < kernels && way->backend != KM_BACKEND_TIME; i++) {
        const struct km_kernel *kernel = &profile->kernels[i];
        if (!has_right_counts(way, kernel, &profile->devices[kernel->device], error))
            return false;
    }
    return true;
}

/* The run */

/* What the program, or ncu, said of its failure. */
static const char *complaint(const char *output, struct km_arena *arena)
{
    static const char *const marks[] = {"failure\t", "==ERROR== "};
    for (size_t i = 0; i < KM_COUNT(marks); i++) {
        const char *line = strstr(output, marks[i]);
        if (line)
            return km_arena_format(arena, "%.*s", (int)(strcspn(line, "\n") - strlen(marks[i])),
                                   line + strlen(marks[i]));
    }
    return "it gave no reason";
}

static enum km_way_verdict judge(struct km_run *run, bool graph, const char *output,
                                 struct km_profile *profile, struct km_error *error)
{
    static const enum km_way_verdict by_trouble[] = {[KM_TROUBLE_WRONG] = KM_WRONG,
                                                     [KM_TROUBLE_REFUSED] = KM_REFUSED,
                                                     [KM_TROUBLE_BUSY] = KM_BUSY};
    const bool read = km_run_read(run, profile, error);
    const int status = run->wait_status;
    if (WIFSIGNALED(status))
        return km_lack(error, "the test program crashed (%s)", strsignal(WTERMSIG(status))),
               KM_HARMED;
    if (run->outcome.trouble)
        return km_lack(error, "%s", run->outcome.trouble_text), by_trouble[run->outcome.trouble];
    if (status != 0) {
        km_lack(error, "the test program failed: %s", complaint(output, &run->command.arena));
        return WEXITSTATUS(status) == KM_KNOWN_NO_GPU || strstr(output, "resource was unavailable")
                   ? KM_BUSY
                   : KM_HARMED;
    }
    return read && has_right_figures(run, graph, profile, error) ? KM_PASSED : KM_WRONG;
}

/* Any other line may name the machine or quote the environment, or is one of many alike. */
static bool is_evidence(const char *line)
{
    static const char *const starts[] = {
        "failure\t", "trouble\t", "gap\t",    "note\t", "prepare\t", "pass",       "replay\t",
        "shape\t",   "sample\t",  "launch\t", "end\t",  "==ERROR==", "==WARNING=="};
    bool found = false;
    for (size_t i = 0; i < KM_COUNT(starts); i++)
        found |= km_text_starts(line, starts[i]);
    return found;
}

/* A line ends where a path begins. */
static void put_evidence(FILE *stream, const char *path)
{
    FILE *log = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    for (int lines = 0; log && lines < MOST_EVIDENCE_LINES && getline(&line, &capacity, log) > 0;) {
        if (!is_evidence(line))
            continue;
        line[strcspn(line, "/\n")] = '\0';
        fprintf(stream, "    %.120s\n", line);
        lines++;
    }
    free(line);
    if (log)
        fclose(log);
}

static const char *evidence_of(const struct km_run *run, const char *output_path,
                               struct km_arena *arena)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    struct km_paths logs = km_folder_list(run->folder, KM_LOG_EXTENSION);
    put_evidence(stream, output_path);
    for (size_t i = 0; i < logs.count; i++)
        put_evidence(stream, logs.items[i]);
    km_paths_free(&logs);
    fclose(stream);
    const char *evidence = km_arena_format(arena, "%s", text);
    free(text);
    return evidence;
}

static int seconds_allowed(void)
{
    struct km_error ignored;
    int seconds;
    const char *text = getenv("KMODEL_CHECK_SECONDS");
    return text && km_parse_int(text, 1, LONGEST_SECONDS, &seconds, &ignored) ? seconds
                                                                              : USUAL_SECONDS;
}

static struct km_way_trial execute(struct km_run *run, bool graph, struct km_arena *arena)
{
    struct km_error error;
    struct km_profile profile = {0};
    struct km_way_trial trial = {KM_HARMED, time(NULL)};
    char output[4096] = "";
    const char *path = km_arena_format(&run->command.arena, "%s/output", run->folder);
    if (km_command_try(&run->command, path, seconds_allowed(), &run->wait_status, &error)) {
        FILE *stream = fmemopen(output, sizeof output - 1, "w");
        km_put_file(stream, path);
        fclose(stream);
        trial.verdict = judge(run, graph, output, &profile, &error);
    }
    if (run->outcome.chip)
        trial.chip = km_arena_format(arena, "%s", run->outcome.chip);
    if (trial.verdict != KM_PASSED) {
        trial.reason = km_arena_format(arena, "%s", error.message);
        trial.evidence = evidence_of(run, path, arena);
        if (strstr(trial.reason, KM_OTHER_WORK)) /* which may end, so this is not remembered */
            trial.time = 0;
    }
    km_profile_free(&profile);
    return trial;
}

static bool try_program(const struct km_run *model, bool graph, struct km_way_trial *trial,
                        struct km_arena *arena, struct km_error *error)
{
    const bool counts = model->way->backend != KM_BACKEND_TIME;
    struct km_plan plan = {counts ? KM_COUNT_EVERYWHERE : KM_COUNT_NOTHING,
                           .samples = KM_USUAL_SAMPLES, .shapes = KM_USUAL_SHAPES,
                           .way = model->way->settings, .cupti = model->plan->cupti};
    km_plan_add_roofline_metrics(&plan);
    char *helper = km_helper_path(KM_HELPER);
    struct km_run run = {(const char *[]){helper, "known", graph ? "graph" : NULL, NULL},
                         model->way, &plan, model->ncu, .capability = model->capability};
    const bool ok = km_run_prepare(&run, error);
    if (ok)
        *trial = execute(&run, graph, arena);
    km_run_free(&run);
    km_plan_free(&plan);
    free(helper);
    return ok;
}

/* A graph has a run of its own, so that its failure turns off only the counting of graphs. */
bool km_trial_run(const struct km_run *model, struct km_way_trial *trial, struct km_arena *arena,
                  struct km_error *error)
{
    struct km_way_trial graph = {0};
    if (!try_program(model, false, trial, arena, error))
        return false;
    if (trial->verdict != KM_PASSED || model->way->backend != KM_BACKEND_CUPTI)
        return true;
    const bool ok = try_program(model, true, &graph, arena, error);
    trial->graph_reason = graph.reason;
    trial->evidence = graph.evidence;
    if (graph.verdict == KM_BUSY || graph.time == 0)
        trial->time = 0;
    return ok;
}
