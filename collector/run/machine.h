/* What this machine has, as kmodel-cuda reports it. kmodel itself loads no CUDA library. */
#pragma once

#include "collector/run/plan.h"

enum { KM_MOST_TRIALS = 32 };

/* The rates that a calibration kernel reached, in FLOP/s, bytes/s or launches/s. */
struct km_trials {
    const char *name, *of;
    int warps; /* per SM, in the sweep over occupancy */
    double rates[KM_MOST_TRIALS];
    size_t count;
};

/* A zeroed machine is unknown. Text is NULL where it does not apply, and lies in the arena. */
struct km_machine {
    bool asked;          /* false in a build without kmodel-cuda */
    const char *failure; /* why there is no GPU to use */
    int driver_version;  /* 12060 for CUDA 12.6 */
    struct km_device *gpus;
    size_t gpu_count;

    const char *cupti, *cupti_release;
    const char *no_cupti;  /* why none can be used */
    const char *forbidden; /* why no tool can count */
    const char *outdated;  /* why CUPTI cannot count, though ncu may */
    const char *chip;      /* set if CUPTI can count */
    int passes;
    const char *unknown_metric;

    struct km_trials *ceilings, *sweep, launches;
    size_t ceiling_count, sweep_count;
    struct km_arena arena;
};

/* The path of a file among kmodel's helpers, which the caller frees. */
char *km_helper_path(const char *name);

#define KM_NO_HELPERS                                                                              \
    "this kmodel was built without the CUDA toolkit; install CUDA 12.6 Update 2 or later and "     \
    "build it again"

/* These fill in as much as they can, and set `failure` if there is no GPU or they did not finish.
 */
void km_machine_query(struct km_machine *machine);
void km_machine_calibrate(int index, struct km_machine *machine);

/* Tries the plan. `program` is the path of the program to measure, or NULL. */
void km_machine_probe(const struct km_plan *plan, const char *program, struct km_machine *machine);

/* The compute capability that all of the GPUs have, or 0. */
int km_machine_capability(const struct km_machine *machine);

/* False if there is surely no driver to ask. It takes microseconds, where asking starts a program.
 */
bool km_machine_may_have_driver(void);

void km_machine_free(struct km_machine *machine);
