/* Running the model over a profile, and the views that commands show. */
#pragma once

#include "model/profile/profile.h"

/* Fills in the results of every kernel, and ranks them by total time. Devices must be complete. */
void km_profile_model(struct km_profile *profile);

/* Fills in the results of one further kernel, after km_profile_model(). */
void km_kernel_model(struct km_profile *profile, struct km_kernel *kernel);

/* Orders kernels by total time, and otherwise as they were read. */
int km_longest_first(const struct km_kernel *a, const struct km_kernel *b);

/* One modelled kernel that has the launches of all these. Its memory belongs to the profile. */
struct km_kernel *km_kernels_merge(struct km_profile *profile,
                                   const struct km_kernel *const *members, size_t count);

enum km_grouping {
    KM_BY_BASE_NAME, /* all instances of a template together */
    KM_BY_NAME,
    KM_BY_SHAPE, /* name and launch shape, over all ranks and NVTX ranges */
    KM_BY_ENTRY  /* as the document holds them */
};

/* A kernel of a view, with the least and most time that one rank spent in it. */
struct km_group {
    const struct km_kernel *kernel;
    int ranks;
    double rank_min_seconds, rank_max_seconds;
    double most_saving; /* seconds, over all its launches: the headroom of the busiest unit */
};

/* Kernels merged for showing, ranked by total time. Its memory belongs to the profile. */
struct km_view {
    struct km_profile *profile;
    struct km_group *groups;
    size_t count;
    double seconds; /* of all its launches */
};

struct km_view km_profile_view(struct km_profile *profile, enum km_grouping grouping);
