#include "collector/run/run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "collector/run/folder.h"
#include "collector/run/ncu.h"
#include "collector/run/rank.h"
#include "formats/read.h"
#include "support/text.h"

#define REPORT "report"

static const char *const backend_titles[] = {[KM_BACKEND_CUPTI] = "CUPTI",
                                             [KM_BACKEND_NCU] = "Nsight Compute",
                                             [KM_BACKEND_TIME] = "time only"};

static const char *name_of(const struct km_run *run)
{
    return basename(run->program[0]);
}

/* Before */

/* A job's ranks may run on other machines, which are likelier to share this folder than /tmp. */
static bool make_folder(struct km_run *run, struct km_error *error)
{
    const char *temporary = getenv("TMPDIR");
    if (run->keep)
        run->folder = km_folder_create(run->keep, "run", error);
    else if (run->is_launcher)
        run->folder = km_folder_create(".", ".kmodel", error);
    else
        run->folder =
            km_folder_create(temporary && *temporary ? temporary : "/tmp", "kmodel", error);
    return run->folder != NULL;
}

bool km_run_rehearse(struct km_run *run, const char *report, struct km_error *error)
{
    if (!km_ncu_command(run->ncu, run->plan, run->capability, report, &run->command, error))
        return false;
    for (size_t i = 0; i < run->ncu_word_count; i++)
        km_command_add(&run->command, "%s", run->ncu_words[i]);
    km_command_add_program(&run->command, run->program);
    return true;
}

static void command_injection(struct km_run *run)
{
    struct km_command *command = &run->command;
    const char *preloaded = getenv("LD_PRELOAD");
    char *library = km_helper_path(KM_INJECTED_LIBRARY);
    km_command_add_program(command, run->program);
    km_command_set(command, KM_RUN_VARIABLE, run->folder);
    km_command_set(command, "CUDA_INJECTION64_PATH", library);
    if (!getenv("NVTX_INJECTION64_PATH"))
        km_command_set(command, "NVTX_INJECTION64_PATH", library);
    if (run->preload)
        km_command_set(command, "LD_PRELOAD",
                       km_arena_format(&command->arena, "%s %s", preloaded ? preloaded : "",
                                       run->plan->cupti));
    free(library);
}

bool km_run_prepare(struct km_run *run, struct km_error *error)
{
    if (!make_folder(run, error))
        return false;
    if (run->way->backend == KM_BACKEND_NCU)
        return km_run_rehearse(run, km_arena_format(&run->command.arena, "%s/" REPORT, run->folder),
                               error);
    command_injection(run);
    return km_folder_write_plan(run->folder, run->plan, error);
}

/* After */

static void describe_source(const struct km_run *run, struct km_profile *profile)
{
    const enum km_backend backend = run->way->backend;
    struct km_source *source = km_profile_source(profile);
    source->name = km_profile_text(profile, name_of(run));
    source->cache = run->plan->cold ? KM_CACHE_COLD : KM_CACHE_WARM;
    source->timing =
        run->way->settings.tracing == KM_TRACING_NEVER ? KM_TIMING_COUNTER : KM_TIMING_TRACE;
    char *line = km_command_line(run->program);
    char *release = km_format("CUDA %d.%d", run->driver / 1000, run->driver % 1000 / 10);
    km_profile_add_setting(profile, "command", line);
    km_profile_add_setting(profile, "backend", backend_titles[backend]);
    km_profile_add_setting(profile, "way", run->way->name);
    if (run->driver > 0)
        km_profile_add_setting(profile, "driver", release);
    free(release);
    free(line);
}

static const char *ending(struct km_run *run)
{
    struct km_arena *arena = &run->command.arena;
    const char *kernel = run->outcome.died_counting;
    const char *how =
        WIFSIGNALED(run->wait_status)
            ? km_arena_format(arena, "was stopped by a signal (%s)",
                              strsignal(WTERMSIG(run->wait_status)))
            : km_arena_format(arena, "exited with status %d", WEXITSTATUS(run->wait_status));
    return kernel ? km_arena_format(arena,
                                    "%s %s while %.200s was being counted, which may be the cause",
                                    name_of(run), how, kernel)
                  : km_arena_format(arena, "%s %s", name_of(run), how);
}

static bool explain_emptiness(struct km_run *run, struct km_error *error)
{
    const struct km_outcome *outcome = &run->outcome;
    const char *name = name_of(run);
    if (outcome->failure)
        return km_lack(error, "%s could not be measured: %s", name, outcome->failure);
    if (outcome->died_counting && run->wait_status != 0)
        return km_fail(error, "%s; run it again, or " KM_CURE_TIME, ending(run));
    if (run->wait_status != 0)
        return km_fail(error, "%s before any kernel was measured; %s", ending(run),
                       outcome->trouble_text ? outcome->trouble_text
                                             : "check that it runs without kmodel");
    if (outcome->missing)
        return km_lack(error,
                       "%s launched %lld kernels, but CUPTI traced none of them; run without "
                       "any other profiler, or " KM_CURE_CHECK,
                       name, outcome->missing);
    if (outcome->cut_short)
        return km_fail(error, "no launch of %s was recorded: " KM_CUT_SHORT, name);
    if (run->plan->start_stop && outcome->processes > 0)
        return km_fail(error,
                       "%s launched no kernel after a call to cudaProfilerStart(); add the "
                       "call, or " KM_CURE_WHOLE_RUN,
                       name);
    if (outcome->processes > 0)
        return km_fail(
            error, "%s started CUDA but launched no kernel; check its launches for errors", name);
    return km_fail(error, "%s launched no kernel, and never started CUDA; %s", name,
                   run->is_launcher ? KM_REMOTE_RANKS
                                    : "if it works in the background, or through a container, "
                                      "sudo or ssh, run kmodel there");
}

static void note_skipped(const struct km_plan *plan, struct km_profile *profile,
                         size_t first_kernel)
{
    size_t skipped = 0;
    for (size_t i = first_kernel; i < profile->kernel_count; i++)
        skipped += profile->kernels[i].sample_count == 0;
    if (plan->counting && plan->skip > 0 && skipped > 0)
        km_profile_add_note(profile,
                            "a kernel is counted only after its first %d launches of one "
                            "shape; for those without counts, " KM_CURE_SKIP,
                            plan->skip);
}

static bool read_logs(struct km_run *run, struct km_profile *profile, struct km_error *error)
{
    km_profile_add_source(profile, name_of(run), "measured run");
    describe_source(run, profile);
    const size_t old_kernels = profile->kernel_count;
    run->outcome = km_logs_read(run->folder, run->plan, profile);
    note_skipped(run->plan, profile, old_kernels);
    return run->outcome.launches > 0 || explain_emptiness(run, error);
}

static bool read_report_file(const struct km_run *run, struct km_profile *profile,
                             struct km_error *error)
{
    struct km_paths files = km_folder_list(run->folder, "");
    size_t i = 0;
    while (i < files.count && !km_text_starts(basename(files.items[i]), REPORT))
        i++;
    const bool ok = i < files.count && km_read_file(files.items[i], profile, error);
    if (i == files.count && run->wait_status != 0)
        km_lack(error, "ncu measured no kernel of %s, and says why above", name_of(run));
    else if (i == files.count)
        km_fail(error, "%s launched no kernel that ncu was asked to count", name_of(run));
    km_paths_free(&files);
    return ok;
}

static bool read_report(const struct km_run *run, struct km_profile *profile,
                        struct km_error *error)
{
    const size_t old_kernels = profile->kernel_count;
    if (!read_report_file(run, profile, error))
        return false;
    describe_source(run, profile);
    km_profile_add_note(profile, "Nsight Compute times only the launches that it counts, so launch "
                                 "counts and total times leave out the rest");
    for (size_t i = old_kernels; i < profile->kernel_count; i++) {
        struct km_kernel *kernel = &profile->kernels[i];
        kernel->rank = km_own_rank().rank;
        if (kernel->sample_count > 0 && run->plan->skip == 0)
            kernel->samples[0].warm_up = true;
    }
    return true;
}

bool km_run_read(struct km_run *run, struct km_profile *profile, struct km_error *error)
{
    if (!(run->way->backend == KM_BACKEND_NCU ? read_report(run, profile, error)
                                              : read_logs(run, profile, error)))
        return false;
    if (run->wait_status != 0)
        km_profile_add_note(profile, "%s; this is what was measured until then", ending(run));
    return true;
}

void km_run_free(struct km_run *run)
{
    if (run->folder && !run->keep)
        km_folder_remove(run->folder);
    free(run->folder);
    km_command_free(&run->command);
}
