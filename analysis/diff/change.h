/* What changed between two runs or two builds. */
#pragma once

#include "analysis/diff/pairing.h"

/* Where kmodel chose the block size, builds are compared at every size that both could have. */
struct km_block_scan {
    int threads; /* a usual size among those that lose, else among all; 0 without a scan */
    struct km_figure base, new; /* the occupancy at that size */
    int sizes, losing;
    int least_losing, most_losing;
};

enum km_regression {
    KM_SLOWER,
    KM_NO_LONGER_LAUNCHES,
    KM_LOST_ARCHITECTURE,
    KM_LOST_CUBIN, /* only PTX is left, or nothing is known of the new code */
    KM_LOST_BLOCK,
    KM_NEW_SPILL,
    KM_NOT_LINKED, /* so a regression cannot be ruled out */
    KM_REGRESSIONS
};

struct km_difference {
    double base_seconds, new_seconds; /* of a usual launch */
    double ratio;                     /* new over base */
    bool in_cycles;                   /* the clocks differed, so the ratio is of cycles */
    double noise;                     /* the ratio that noise may give; NaN if that is unknown */
    const char *incomparable;         /* why the times cannot decide a gate, or NULL */
    struct km_block_scan scan;
    unsigned regressions; /* bit `1 << regression` for each */
};

struct km_difference km_difference_of(const struct km_pair *pair, const struct km_profile *base,
                                      const struct km_profile *new, double threshold);

/* Whether the times differ by more than the threshold and than any known noise. */
bool km_difference_is_real(const struct km_difference *change, double threshold);
