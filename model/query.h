/* What is asked of a profile. A query is a plain value, and a zeroed one asks for all as it is. */
#pragma once

#include "model/profile/kernel.h"

/* Patterns are those of support/pattern.h. */
struct km_selection {
    const char *const *kernels;
    size_t kernel_count;
    const char *process, *range; /* either may be NULL */
};

/* Values from `first` to `last`. A single value has a step of 0. */
struct km_sweep {
    int first, last, step;
};

enum km_swept { KM_SWEPT_BLOCK, KM_SWEPT_REGISTERS, KM_SWEPT_SHARED, KM_SWEPT_AXES };

/* A part of a launch that is set anew. A block, grid or cluster also has its dimensions. */
struct km_override {
    bool given;
    struct km_sweep values;
    int dimensions[3];
};

enum km_launch_part {
    KM_SET_BLOCK,
    KM_SET_REGISTERS,
    KM_SET_SHARED, /* static plus dynamic */
    KM_SET_DYNAMIC_SHARED,
    KM_SET_GRID,
    KM_SET_CLUSTER,
    KM_SET_BARRIERS,
    KM_SET_CARVEOUT, /* a percentage */
    KM_SET_TMEM,
    KM_LAUNCH_PARTS
};

/* The work that the user expects of each launch of the kernels that have this name. */
struct km_expectation {
    const char *name;
    struct km_counts counts;
};

/* Another name for the kernels, or for the run, that `old` names. Both texts are clean. */
struct km_rename {
    const char *old, *new;
};

/* A query's devices always fill in what the input leaves out of its own GPU. They may also: */
enum km_device_use {
    KM_DESCRIBE,
    KM_SELECT,    /* keep only the kernels that ran on them */
    KM_COMPARE,   /* stand beside the input's GPUs */
    KM_CHECK,     /* have every launch and every compiled function checked on them */
    KM_CHECK_CODE /* the same, but a run stays on its own GPU */
};

struct km_rules;

struct km_query {
    struct km_selection selection;
    const struct km_device *devices;
    size_t device_count;
    enum km_device_use use;
    bool default_devices;                       /* nobody named them */
    struct km_override launch[KM_LAUNCH_PARTS]; /* with KM_CHECK or KM_CHECK_CODE */
    const struct km_expectation *expectations;
    size_t expectation_count;
    const struct km_rename *renames;
    size_t rename_count;
    const struct km_rules *rules; /* the user's own, or NULL. A saved file does not keep them */
};

bool km_query_checks_launches(const struct km_query *query);
bool km_query_changes_launch(const struct km_query *query);
bool km_query_sets_shared(const struct km_query *query); /* all of it, or the dynamic part */

/* Fills in the values of each axis, and returns how many are swept. */
int km_query_sweeps(const struct km_query *query, struct km_sweep sweeps[KM_SWEPT_AXES]);

int km_sweep_steps(const struct km_sweep *sweep);

/* How many launches the sweeps make of each kernel: 1 without any. */
double km_query_launches(const struct km_query *query);

/* The value on each axis of the launch with that number among those. */
void km_query_values(const struct km_query *query, int number, int values[KM_SWEPT_AXES]);

/* The query, with what it leaves open taken from one that a file was saved with. */
struct km_query km_query_over(const struct km_query *query, const struct km_query *saved);
