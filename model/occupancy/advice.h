/* What would change a launch's occupancy, and how its grid fills the GPU. */
#pragma once

#include "model/result.h"

/* The block, free of the shared-memory configuration that a run was given. False if unknown. */
bool km_unconfigured_block(const struct km_result *kernel, const struct km_limits *sm,
                           struct km_block *block);

/* An int is KM_UNKNOWN where no value would do. */
struct km_advice {
    struct km_block block; /* from km_unconfigured_block() */
    int best_threads;
    double best_occupancy;
    int registers_for_more, shared_for_more; /* together they give one more block per SM */
    int most_registers, most_shared;         /* before a block is lost */
};

/* False if the kernel's block is unknown. */
bool km_advise(const struct km_result *kernel, const struct km_limits *sm,
               struct km_advice *advice);

/* All NaN where the grid or the SM count is unknown. */
struct km_waves {
    double resident_blocks; /* also the largest cooperative grid */
    double waves;           /* with the last as a fraction */
    double tail_blocks;     /* in a last wave that is not full */
    double idle_sms;        /* during that wave, if its blocks spread evenly */
};

struct km_waves km_waves_of(const struct km_result *kernel, const struct km_device *device);
