/* Following the logs of a run while they grow. */
#pragma once

#include "support/index.h"

struct km_watched_log {
    long offset;
    char *replaying;     /* the kernel, while a sample is under way */
    double replay_start; /* when that was first seen */
};

/* Zero all but the folder to start. */
struct km_watch {
    const char *folder;
    size_t launches, counted;

    struct km_index paths;
    struct km_watched_log *logs, *current;
    size_t log_count;
    double start, now;
};

/* Reads what has been added. `now` is in seconds from any start. */
void km_watch_update(struct km_watch *watch, double now);

/* The same by the clock, which starts at the first call, but at most once a second. */
void km_watch_poll(struct km_watch *watch);

/* A kernel that has been under the counters for more than `seconds`, or NULL. */
const char *km_watch_stuck(const struct km_watch *watch, double seconds);

void km_watch_free(struct km_watch *watch);
