/* Where the occupancy and roofline models meet. */
#pragma once

#include "analysis/predict/kernel.h"

enum km_outlook { KM_HELP_UNKNOWN, KM_HELP_NO, KM_HELP_UNLIKELY, KM_HELP_LIKELY };

/* Would more occupancy help? `reason` says why, or which counters are missing. */
enum km_outlook km_occupancy_outlook(const struct km_result *kernel, const char **reason);

const char *km_outlook_name(enum km_outlook outlook);

/* The next step up in occupancy, if more is likely to help. */
struct km_step {
    struct km_block own, lean;
    double occupancy;    /* with `lean`; NaN if there is no step to take */
    struct km_gain gain; /* all NaN if it cannot be told */
};

struct km_step km_occupancy_step(const struct km_result *kernel);

/* How long one block lasts, if the SMs are kept full. */
double km_block_seconds(const struct km_result *kernel);

/* Whether its blocks end faster than an SM starts new ones. */
bool km_blocks_are_short(const struct km_result *kernel);

/* The roofs that the kernel's own launch allows. */
struct km_launch_ceiling {
    double flops;     /* the compute roof of the SMs that get a block */
    double bandwidth; /* what calibration reached with as many warps; NaN without one */
};

struct km_launch_ceiling km_launch_ceiling_of(const struct km_result *kernel);
