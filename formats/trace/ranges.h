/*
 * Finds the NVTX ranges or annotations of a trace's kernels: those that were open on the host when
 * the call that launched the kernel was made. Times may be in any one unit.
 */
#pragma once

#include "model/profile/profile.h"

enum { KM_MOST_OPEN_RANGES = 1024, KM_LONGEST_RANGE_PATH = 4096 };

/* The thread of a range that belongs to its whole process. */
#define KM_ANY_THREAD UINT32_MAX

struct km_range {
    double start, end;
    const char *name; /* must outlast km_ranges_resolve() */
    uint32_t process, thread;
};

struct km_call {
    union {
        double time;
        const char *path; /* once resolved */
    };
    uint32_t process, thread, correlation;
};

/* Zero it, append ranges and calls in any order, and resolve it once. */
struct km_ranges {
    struct km_range *ranges;
    size_t range_count;
    struct km_call *calls;
    size_t call_count;
};

bool km_ranges_resolve(struct km_ranges *ranges, struct km_profile *profile,
                       struct km_error *error);

/* The ranges around a call, outermost first and joined by "/", or NULL. */
const char *km_ranges_of(const struct km_ranges *ranges, uint32_t process, uint32_t correlation);

void km_ranges_free(struct km_ranges *ranges);
