/* A kernel that is about to run. */
#pragma once

#include "collector/inject/function.h"
#include "collector/inject/log.h"

/* What is done with a launch besides timing it. */
enum km_launch_step {
    KM_STEP_NONE,
    KM_STEP_WATCH,  /* see that it ends by itself */
    KM_STEP_PASS,   /* count one group */
    KM_STEP_REPLAY, /* count all */
};

/* The launches of one shape whose counts make up a sample: one replayed, or one for each group. */
struct km_round {
    unsigned number; /* 0 for none */
    struct km_variant variant;
    bool repeat; /* this variant has a whole sample already */
    bool watched, may_replay;
    int misses;
    size_t group; /* that is due */
    double ns;    /* of its first launch */
    bool has_gate;
    double gate; /* tensor instructions */
    bool unlike; /* its launches may have done different work */
    bool complete;
};

struct km_launch_target {
    const struct km_known_function *function;
    struct km_launch launch; /* grid, block, cluster, dynamic_shared and carveout */
    struct km_variant variant;
    bool warm_up; /* the first launch of its shape */
    bool varied;  /* its shape has had other arguments */
    struct km_quota *quota;
    enum km_launch_step step;
    struct km_round round;
};

struct km_launch_target km_target_of(const struct km_known_function *function,
                                     const CUlaunchConfig *config, void *const *arguments);
void km_target_apply(struct km_launch_target *target, const CUlaunchAttribute *attribute);

/* The launch with the function's resources, as a trace would give it. */
struct km_shape km_target_shape(const struct km_launch_target *target, unsigned range);

/* The driver's own answers, or KM_UNKNOWN. */
int km_target_blocks_per_sm(const struct km_launch_target *target);
int km_target_resident_clusters(const struct km_launch_target *target);

double km_target_blocks(const struct km_launch_target *target);
double km_target_threads(const struct km_launch_target *target);
