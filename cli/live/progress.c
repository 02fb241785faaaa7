#include "cli/live/progress.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"
#include "collector/run/watch.h"
#include "support/demangle.h"

enum { LONGEST_PAUSE_SECONDS = 60, STUCK_SECONDS = 60 };

struct progress {
    struct km_watch watch;
    double start, next_line;
    size_t shown_launches;
    bool shown, warned;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The program shares the terminal, so these are whole lines, which grow rarer. */
static void show(struct progress *progress, double seconds)
{
    const struct km_watch *watch = &progress->watch;
    if (seconds < progress->next_line || watch->launches == progress->shown_launches)
        return;
    tell("after %.0f s: %zu launches, %zu counted", seconds, watch->launches, watch->counted);
    progress->shown_launches = watch->launches;
    progress->next_line = seconds + fmin(seconds, LONGEST_PAUSE_SECONDS);
}

static void warn_if_stuck(struct progress *progress)
{
    const char *symbol = km_watch_stuck(&progress->watch, STUCK_SECONDS);
    if (!symbol || progress->warned)
        return;
    char *name = km_demangle(symbol);
    tell("counting %.200s has taken over %d s; if it waits for another kernel or for the host, "
         "press Ctrl-C and name it with --no-replay",
         name ? name : symbol, STUCK_SECONDS);
    free(name);
    progress->warned = true;
}

static void tick(void *context)
{
    struct progress *progress = context;
    const double seconds = now() - progress->start;
    if (seconds < progress->watch.now + 1)
        return;
    km_watch_update(&progress->watch, seconds);
    if (progress->shown)
        show(progress, seconds);
    warn_if_stuck(progress);
}

bool run_with_progress(const struct km_command *command, const char *folder, int *wait_status,
                       struct km_error *error)
{
    struct progress progress = {{folder}, now(), .shown = isatty(STDERR_FILENO)};
    const bool ok = km_command_run(command, tick, &progress, wait_status, error);
    km_watch_free(&progress.watch);
    return ok;
}
