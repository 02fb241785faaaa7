#include "cli/live/progress.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/message.h"
#include "collector/run/watch.h"
#include "support/demangle.h"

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

bool run_with_progress(const struct km_command *command, const char *folder, int *wait_status,
                       struct km_error *error)
{
    struct progress progress = {{folder}, .shown = isatty(STDERR_FILENO)};
    km_watch_poll(&progress.watch);
    const bool ok = km_command_run(command, tick, &progress, wait_status, error);
    km_watch_free(&progress.watch);
    return ok;
}
