/* A kernel that is about to run. */
#pragma once

#include "collector/inject/function.h"
#include "model/profile/kernel.h"

struct km_target {
    const struct km_known_function *function;
    struct km_launch launch; /* grid, block, cluster, dynamic_shared and carveout */
    uint64_t variant;
    bool claimed;
    bool warm_up; /* the first launch of its shape */
    size_t quota;
};

struct km_target km_target_of(const struct km_known_function *function,
                              const CUlaunchConfig *config, void *const *arguments);
void km_target_apply(struct km_target *target, const CUlaunchAttribute *attribute);

/* The launch with the function's resources, as a trace would give it. */
struct km_launch km_target_launch(const struct km_target *target);

/* The driver's own answers, or KM_UNKNOWN. */
int km_target_blocks_per_sm(const struct km_target *target);
int km_target_resident_clusters(const struct km_target *target);

double km_target_blocks(const struct km_target *target);
