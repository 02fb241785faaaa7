#include "cli/live/measure.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/hints.h"
#include "cli/message.h"
#include "collector/run/ladder.h"
#include "collector/run/watch.h"
#include "support/demangle.h"

struct job {
    const struct measure_options *options;
    struct km_plan plan;
    struct km_ladder ladder;
    struct km_run run;
    struct km_arena arena;
};

/* The command for another machine can be printed on one with no GPU and no ncu. */
static bool choose(struct job *job, struct km_error *error)
{
    const struct measure_options *options = job->options;
    char *program = km_command_find(options->program[0], error);
    if (!program)
        return km_fail_at(error, "--measure");
    job->ladder.wish = wish_from_options(options, &job->plan);
    job->ladder.wish.program = km_arena_format(&job->arena, "%s", program);
    job->run.is_launcher = job->ladder.wish.launcher;
    free(program);
    if (!km_ladder_climb(&job->ladder, &job->plan, &job->run, error)) {
        job->run.way = km_way_find("ncu");
        job->run.ncu = options->ncu ? options->ncu : "ncu";
        return options->dry_run && options->backend == KM_BACKEND_NCU;
    }
    if (!km_ladder_check_metrics(&job->ladder, &job->plan, error))
        return km_fail_at(error, "--metric");
    tell("%s", with_options(&job->arena, job->ladder.line));
    return true;
}

static void show_ncu_command(const struct job *job)
{
    if (job->run.way->backend != KM_BACKEND_NCU)
        return;
    char *line = km_command_line(job->run.command.words);
    if (job->options->dry_run)
        puts(line);
    else
        tell("%s", line);
    free(line);
}

static bool rehearse(struct job *job, struct km_error *error)
{
    char *stem = measure_file_stem(job->options);
    const bool ok =
        job->run.way->backend != KM_BACKEND_NCU || km_run_rehearse(&job->run, stem, error);
    free(stem);
    if (ok)
        show_ncu_command(job);
    return ok;
}

enum { LONGEST_PAUSE_SECONDS = 60, STUCK_SECONDS = 60 };

struct progress {
    struct km_watch watch;
    double next_line;
    size_t shown_launches;
    bool shown, warned;
};

/* The program shares the terminal, so these are whole lines, which grow rarer. */
static void tick(void *context)
{
    struct progress *progress = context;
    struct km_watch *watch = &progress->watch;
    km_watch_poll(watch);
    if (progress->shown && watch->now >= progress->next_line &&
        watch->launches > progress->shown_launches) {
        tell("after %.0f s: %zu launches, %zu counted", watch->now, watch->launches,
             watch->counted);
        progress->shown_launches = watch->launches;
        progress->next_line = watch->now + fmin(watch->now, LONGEST_PAUSE_SECONDS);
    }
    const char *symbol = km_watch_stuck(watch, STUCK_SECONDS);
    if (!symbol || progress->warned)
        return;
    char *name = km_demangle(symbol);
    tell("counting %.200s has taken over %d s; if it waits for another kernel or for the host, "
         "press Ctrl-C and name it with --no-replay",
         name ? name : symbol, STUCK_SECONDS);
    free(name);
    progress->warned = true;
}

/* Runs the command, and follows the logs that appear in `folder`. */
static bool run_with_progress(const struct km_command *command, const char *folder,
                              int *wait_status, struct km_error *error)
{
    struct progress progress = {{folder}, .shown = isatty(STDERR_FILENO)};
    km_watch_poll(&progress.watch);
    const bool ok = km_command_run(command, tick, &progress, wait_status, error);
    km_watch_free(&progress.watch);
    return ok;
}

static bool execute(struct job *job, struct km_profile *profile, struct km_error *error)
{
    struct km_run *run = &job->run;
    const size_t old_notes = profile->note_count;
    if (!km_run_prepare(run, error))
        return false;
    show_ncu_command(job);
    if (!run_with_progress(&run->command, run->folder, &run->wait_status, error))
        return false;
    const bool ok = km_run_read(run, profile, error);
    const char *lesson = km_ladder_learn(&job->ladder, run);
    if (lesson)
        tell("%s", with_options(&job->arena, lesson));
    for (size_t i = old_notes; i < profile->note_count; i++)
        profile->notes[i] = km_profile_text(profile, with_options(&job->arena, profile->notes[i]));
    return ok;
}

bool measure_program(const struct measure_options *options, const struct measure_request *request,
                     struct km_profile *profile, int *wait_status, struct km_error *error)
{
    struct job job = {options,
                      .run = {(const char *const *)options->program,
                              .ncu_words = options->ncu_arguments.items,
                              .ncu_word_count = options->ncu_arguments.count, .keep = options->keep,
                              .command.output_to_stderr = request->output_to_stderr}};
    const bool ok = plan_from_options(options, request, &job.plan, error) && choose(&job, error) &&
                    (options->dry_run ? rehearse(&job, error) : execute(&job, profile, error));
    *wait_status = job.run.wait_status;
    if (!ok)
        km_error_set(error, error->fault, "%s",
                     with_options(&job.arena, km_arena_format(&job.arena, "%s", error->message)));
    if (job.run.folder && options->keep)
        tell("kept the raw results in %s", job.run.folder);
    km_run_free(&job.run);
    km_ladder_free(&job.ladder);
    km_plan_free(&job.plan);
    km_arena_free(&job.arena);
    return ok;
}
