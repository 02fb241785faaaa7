/* The self-check of one way: a program whose work is known is measured, and the figures judged. */
#pragma once

#include "collector/run/run.h"

enum km_way_verdict {
    KM_UNTRIED,
    KM_PASSED,
    KM_WRONG,   /* the program ended well, but its figures are not right */
    KM_HARMED,  /* it hung, crashed or got another result */
    KM_REFUSED, /* the counters cannot be had in any way of this back end */
    KM_BUSY,    /* nor now, but that may pass, so it is never remembered */
};

/* Text may be NULL, and lies in the arena that was given. */
struct km_way_trial {
    enum km_way_verdict verdict;
    long long time; /* of day, in seconds */
    const char *reason;
    const char *graph_reason; /* why counting a graph failed */
    const char *chip;
    const char *evidence; /* for a bug report; it is not remembered */
};

/* Takes the way, ncu, CUPTI and GPU from `model`. Fails only if no run could be prepared. */
bool km_trial_run(const struct km_run *model, struct km_way_trial *trial, struct km_arena *arena,
                  struct km_error *error);
