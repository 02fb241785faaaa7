/* What timing kmodel's own kernels gave on a GPU. */
#pragma once

#include <stddef.h>

enum { KM_MOST_TRIALS = 32 };

/* The rates that a calibration kernel reached, in FLOP/s, bytes/s or launches/s. */
struct km_timings {
    const char *name, *of;
    int warps; /* per SM, in the sweep over occupancy */
    double rates[KM_MOST_TRIALS];
    size_t count;
};

struct km_benchmarks {
    struct km_timings *ceilings, *sweep, launches;
    size_t ceiling_count, sweep_count;
};
