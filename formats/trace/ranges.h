/*
 * Finds the NVTX ranges or annotations of a trace's kernels, and their operators: those that were
 * open on the host when the call that launched the kernel was made.
 */
#pragma once

#include "model/profile/profile.h"
#include "model/timeline/events.h"

enum { KM_MOST_OPEN_RANGES = 1024, KM_LONGEST_RANGE_PATH = 4096 };

#define KM_NO_EVENT UINT32_MAX

/* A call that gave the GPU work. */
struct km_call {
    uint32_t process, correlation;
    const char *path;   /* its ranges, outermost first and joined by "/", or NULL */
    uint32_t event;     /* its index among the host's events, which stay sorted */
    uint32_t op, outer; /* those of the innermost operator and its caller, or KM_NO_EVENT */
    bool answered;      /* km_calls_find() was asked for it */
};

struct km_calls {
    struct km_call *items;
    size_t count;
    size_t last; /* the one found last; the next is likely to follow it */
};

/* The calls among a host's events, whose tags are their correlations. The caller frees `items`. */
bool km_calls_resolve(struct km_host *host, struct km_profile *profile, struct km_calls *calls,
                      struct km_error *error);

/* A call with no ranges and no operator if there is no such call. */
const struct km_call *km_calls_find(struct km_calls *calls, uint32_t process, uint32_t correlation);
