/* What changed between two runs or two builds. */
#pragma once

#include "analysis/view.h"

/* The same kernel in both. One is NULL if the kernel was added or is gone. */
struct km_pair {
    const struct km_result *base, *new;
};

/* Pairs every kernel of both views, the new one's first. The caller frees the array. */
struct km_pair *km_pair_kernels(const struct km_view *base, const struct km_view *new,
                                size_t *count);

struct km_difference {
    double base_seconds, new_seconds; /* of a usual launch */
    double ratio;                     /* new over base */
    bool in_cycles;                   /* the clocks differed, so the ratio is of cycles */
    double noise;                     /* the ratio that noise may give; NaN if that is unknown */
    const char *incomparable;         /* why the times cannot decide a gate, or NULL */
    bool lost_block;
    bool new_spill;
};

struct km_difference km_difference_of(const struct km_pair *pair, const struct km_profile *base,
                                      const struct km_profile *new);

/* Whether the times differ by more than the threshold and than any known noise. */
bool km_difference_is_real(const struct km_difference *change, double threshold);
