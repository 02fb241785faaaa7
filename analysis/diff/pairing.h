/* Which kernel of one run or build is which of another. */
#pragma once

#include "analysis/view.h"

/* The same kernel in both. One is NULL if the kernel was added or is gone. */
struct km_pair {
    const struct km_result *base, *new;
    bool lost_architecture; /* it is gone from this one, and still built for another */
};

/* Pairs every kernel of both views, the new one's first. The caller frees the array. */
struct km_pair *km_pair_kernels(const struct km_view *base, const struct km_view *new,
                                size_t *count);
