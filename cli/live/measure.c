/* One run of a program under --measure. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/live/options.h"
#include "cli/live/progress.h"
#include "cli/message.h"
#include "collector/run/folder.h"
#include "collector/run/logs.h"
#include "collector/run/ncu.h"
#include "collector/run/rank.h"
#include "formats/read.h"

struct run {
    const struct measure_options *options;
    const char *name; /* the program's */
    struct km_plan plan;
    struct km_wish wish;
    struct km_machine machine;
    struct km_choice choice;
    struct km_command command;
    char *folder;
    int wait_status;
};

static const char *const backend_titles[] = {[KM_BACKEND_CUPTI] = "CUPTI",
                                             [KM_BACKEND_NCU] = "Nsight Compute",
                                             [KM_BACKEND_TIME] = "time only"};

/* Before */

static bool check_metrics(const struct run *run, struct km_error *error)
{
    const struct km_machine *machine = &run->machine;
    if (run->choice.backend != KM_BACKEND_CUPTI || !machine->unknown_metric)
        return true;
    return km_fail(error,
                   "--metric: %s cannot be counted on this %s%s; give a whole name such as "
                   "sm__inst_executed.sum, from \"ncu --query-metrics-mode all\". PCIe and NVLink "
                   "metrics need --backend ncu",
                   machine->unknown_metric, machine->chip,
                   run->plan.cold ? " in the one pass of a cold run" : "");
}

/* The command for another machine can be printed on one with no GPU and no ncu. */
static bool is_only_printed(const struct run *run)
{
    return run->options->dry_run && run->wish.backend == KM_BACKEND_NCU;
}

static bool choose(struct run *run, struct km_error *error)
{
    char *program = km_command_find(run->options->program[0], error);
    if (!program)
        return km_fail_at(error, "--measure");
    run->plan.counting = km_wish_needs_trial(&run->wish);
    km_machine_probe(&run->plan, program, &run->machine);
    free(program);
    if (!km_choose(&run->wish, &run->machine, &run->choice, error)) {
        run->choice = (struct km_choice){KM_BACKEND_NCU};
        return is_only_printed(run);
    }
    if (!check_metrics(run, error))
        return false;
    tell("%s", run->choice.line);
    run->plan.cupti = run->machine.cupti;
    run->plan.counting = run->choice.backend == KM_BACKEND_TIME ? KM_COUNT_NOTHING
                         : run->wish.backend == KM_BACKEND_AUTO ? KM_COUNT_OUTSIDE_JOBS
                                                                : KM_COUNT_EVERYWHERE;
    return true;
}

/* A job's ranks may run on other machines, which are likelier to share this folder than /tmp. */
static bool make_folder(struct run *run, struct km_error *error)
{
    const char *temporary = getenv("TMPDIR");
    if (run->options->keep)
        run->folder = km_folder_create(run->options->keep, "run", error);
    else if (run->wish.launcher)
        run->folder = km_folder_create(".", ".kmodel", error);
    else
        run->folder =
            km_folder_create(temporary && *temporary ? temporary : "/tmp", "kmodel", error);
    return run->folder != NULL;
}

static bool command_ncu(struct run *run, const char *report, struct km_error *error)
{
    const struct measure_options *options = run->options;
    const char *unfound = options->ncu ? options->ncu : "ncu";
    if (!km_ncu_command(run->choice.ncu ? run->choice.ncu : unfound, &run->plan,
                        km_machine_capability(&run->machine), report, &run->command, error))
        return false;
    for (size_t i = 0; i < options->ncu_arguments.count; i++)
        km_command_add(&run->command, "%s", options->ncu_arguments.items[i]);
    km_command_add_all(&run->command, (const char *const *)options->program);
    char *line = km_command_line(run->command.words);
    if (options->dry_run)
        puts(line);
    else
        tell("%s", line);
    free(line);
    return true;
}

static bool command_injection(struct run *run, struct km_error *error)
{
    char *library = km_helper_path("libkmodel-inject.so");
    km_command_add_all(&run->command, (const char *const *)run->options->program);
    km_command_set(&run->command, KM_RUN_VARIABLE, run->folder);
    km_command_set(&run->command, "CUDA_INJECTION64_PATH", library);
    if (!getenv("NVTX_INJECTION64_PATH"))
        km_command_set(&run->command, "NVTX_INJECTION64_PATH", library);
    free(library);
    return km_folder_write_plan(run->folder, &run->plan, error);
}

/* After */

static void describe_source(const struct run *run, struct km_profile *profile)
{
    const enum km_backend backend = run->choice.backend;
    const int driver = run->machine.driver_version;
    struct km_source *source = km_profile_source(profile);
    source->name = km_profile_text(profile, run->name);
    source->cache = run->plan.cold ? KM_CACHE_COLD : KM_CACHE_WARM;
    source->timing = backend == KM_BACKEND_NCU ? KM_TIMING_COUNTER : KM_TIMING_TRACE;
    char *line = km_command_line((const char *const *)run->options->program);
    char *release = km_format("CUDA %d.%d", driver / 1000, driver % 1000 / 10);
    km_profile_add_setting(profile, "command", line);
    km_profile_add_setting(profile, "backend", backend_titles[backend]);
    if (driver > 0)
        km_profile_add_setting(profile, "driver", release);
    free(release);
    free(line);
}

static const char *ending(const struct run *run, struct km_arena *arena)
{
    if (WIFSIGNALED(run->wait_status))
        return km_arena_format(arena, "%s was stopped by a signal (%s)", run->name,
                               strsignal(WTERMSIG(run->wait_status)));
    return km_arena_format(arena, "%s exited with status %d", run->name,
                           WEXITSTATUS(run->wait_status));
}

static bool explain_emptiness(struct run *run, const struct km_outcome *outcome,
                              struct km_error *error)
{
    if (outcome->failure)
        return km_lack(error, "%s could not be measured: %s", run->name, outcome->failure);
    if (run->wait_status != 0)
        return km_fail(error,
                       "%s before any kernel was measured; check that it runs without kmodel",
                       ending(run, &run->command.arena));
    if (outcome->cut_short)
        return km_fail(error, "no launch of %s was recorded: " KM_CUT_SHORT, run->name);
    if (run->plan.start_stop && outcome->processes > 0)
        return km_fail(error,
                       "%s launched no kernel after a call to cudaProfilerStart(); add the "
                       "call, or leave out --start-stop",
                       run->name);
    if (outcome->processes > 0)
        return km_fail(error,
                       "%s started CUDA but launched no kernel; check its launches for errors",
                       run->name);
    return km_fail(error, "%s launched no kernel, and never started CUDA; %s", run->name,
                   run->wish.launcher ? KM_REMOTE_RANKS
                                      : "if it works in the background, or through a container, "
                                        "sudo or ssh, run kmodel there");
}

static void note_skipped(const struct run *run, struct km_profile *profile, size_t first_kernel)
{
    size_t skipped = 0;
    for (size_t i = first_kernel; i < profile->kernel_count; i++)
        skipped += profile->kernels[i].sample_count == 0;
    if (run->plan.counting && run->plan.skip > 0 && skipped > 0)
        km_profile_add_note(profile,
                            "a kernel is counted only after its first %d launches of one "
                            "shape; lower --skip for those without counts",
                            run->plan.skip);
}

static bool read_logs(struct run *run, struct km_profile *profile, struct km_error *error)
{
    km_profile_add_source(profile, run->name, "measured run");
    describe_source(run, profile);
    const size_t old_kernels = profile->kernel_count;
    const struct km_outcome outcome = km_logs_read(run->folder, profile);
    note_skipped(run, profile, old_kernels);
    return outcome.launches > 0 || explain_emptiness(run, &outcome, error);
}

static bool read_report(struct run *run, struct km_profile *profile, struct km_error *error)
{
    const size_t old_kernels = profile->kernel_count;
    struct km_paths reports = km_folder_list(run->folder, "");
    const bool ok = reports.count > 0 && km_read_file(reports.items[0], profile, error);
    if (reports.count == 0 && run->wait_status != 0)
        km_lack(error, "ncu measured no kernel of %s, and says why above", run->name);
    else if (reports.count == 0)
        km_fail(error, "%s launched no kernel that ncu was asked to count", run->name);
    km_paths_free(&reports);
    if (!ok)
        return false;
    describe_source(run, profile);
    km_profile_add_note(profile, "Nsight Compute times only the launches that it counts, so launch "
                                 "counts and total times leave out the rest");
    for (size_t i = old_kernels; i < profile->kernel_count; i++) {
        struct km_kernel *kernel = &profile->kernels[i];
        kernel->rank = km_own_rank().rank;
        if (kernel->sample_count > 0 && run->plan.skip == 0)
            kernel->samples[0].warm_up = true;
    }
    return true;
}

static bool execute(struct run *run, struct km_profile *profile, struct km_error *error)
{
    const bool through_ncu = run->choice.backend == KM_BACKEND_NCU;
    const char *report = km_arena_format(&run->command.arena, "%s/report", run->folder);
    if (!(through_ncu ? command_ncu(run, report, error) : command_injection(run, error)) ||
        !run_with_progress(&run->command, run->folder, &run->wait_status, error))
        return false;
    if (!(through_ncu ? read_report(run, profile, error) : read_logs(run, profile, error)))
        return false;
    if (run->wait_status != 0)
        km_profile_add_note(profile, "%s; this is what was measured until then",
                            ending(run, &run->command.arena));
    return true;
}

static bool rehearse(struct run *run, struct km_error *error)
{
    char *stem = measure_file_stem(run->options);
    const bool ok = run->choice.backend != KM_BACKEND_NCU || command_ncu(run, stem, error);
    free(stem);
    return ok;
}

bool measure_program(const struct measure_options *options, const struct measure_request *request,
                     struct km_profile *profile, int *wait_status, struct km_error *error)
{
    struct run run = {options, basename(options->program[0]), .wish = wish_from_options(options),
                      .command.output_to_stderr = request->output_to_stderr};
    const bool ok = plan_from_options(options, request, &run.plan, error) && choose(&run, error) &&
                    (options->dry_run ? rehearse(&run, error)
                                      : make_folder(&run, error) && execute(&run, profile, error));
    *wait_status = run.wait_status;
    if (run.folder && options->keep)
        tell("kept the raw results in %s", run.folder);
    else if (run.folder)
        km_folder_remove(run.folder);
    free(run.folder);
    free(run.choice.ncu);
    km_command_free(&run.command);
    km_machine_free(&run.machine);
    km_plan_free(&run.plan);
    return ok;
}
