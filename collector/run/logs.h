/* Reading the logs of a finished run into a profile. */
#pragma once

#include "collector/run/cures.h"
#include "collector/run/plan.h"
#include "model/profile/profile.h"

/* Text may be NULL, and belongs to the profile. */
struct km_outcome {
    int processes; /* that started CUDA */
    int cut_short; /* of those, the ones whose log has no end */
    size_t launches, samples;
    long long missing;   /* launches that callbacks saw and the trace lacks */
    const char *failure; /* why a process could not be measured */
    enum km_trouble trouble;
    const char *trouble_text;
    const char *died_counting; /* the kernel, if a log ends in the middle of counting it */
    const char *own_cupti;     /* if the program loaded another than the plan's */
    const char *chip;
};

#define KM_CUT_SHORT                                                                               \
    "a process ended abruptly, outlived the program, or had no room for its log, in which "        \
    "case " KM_CURE_FOLDER

/* Adds to the profile's newest source, with notes on whatever is missing. */
struct km_outcome km_logs_read(const char *folder, const struct km_plan *plan,
                               struct km_profile *profile);
