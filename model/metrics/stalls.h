/* Why warps wait. */
#pragma once

#include "model/metrics/readings.h"

struct km_stall {
    const char *name;
    bool is_latency; /* more warps would cover it */
    const char *meaning;
    const char *cure; /* may be NULL */
};

/* In the order of KM_Q_STALL. */
extern const struct km_stall km_stalls[KM_STALL_REASONS];

/* The one that the profiler calls so, such as "tex_throttle"; or NULL. */
const struct km_stall *km_stall_find(const char *reason);

/* A reason's share of the warps' time, or NaN. */
double km_stall_share(const struct km_readings *readings, int reason);

/* The reason that holds warps the longest, and its share. NULL without counters. */
const struct km_stall *km_leading_stall(const struct km_readings *readings, double *share);
