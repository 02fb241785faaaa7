/* Reading the logs of a finished run into a profile. */
#pragma once

#include "model/profile/profile.h"

struct km_outcome {
    int processes; /* that started CUDA */
    int cut_short; /* of those, the ones whose log has no end */
    size_t launches;
    const char *failure; /* why a process could not be measured; belongs to the profile */
};

#define KM_CUT_SHORT                                                                               \
    "a process ended abruptly, outlived the program, or had no room for its log, which --keep "    \
    "moves"

/* Adds to the profile's newest source, with notes on whatever is missing. */
struct km_outcome km_logs_read(const char *folder, struct km_profile *profile);
