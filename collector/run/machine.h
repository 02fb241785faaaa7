/* What this machine has, as kmodel-cuda reports it. kmodel itself loads no CUDA library. */
#pragma once

#include "collector/run/plan.h"
#include "model/timings.h"

/* A zeroed machine is unknown. Text is NULL where it does not apply, and lies in the arena. */
struct km_machine {
    bool asked;          /* false in a build without kmodel-cuda */
    const char *failure; /* why there is no GPU to use */
    int driver_version;  /* 12060 for CUDA 12.6 */
    const char *driver;  /* its library */
    struct km_device *gpus;
    size_t gpu_count;

    const char *cupti, *cupti_release; /* with no GPU, the release is "" */
    int cupti_version;
    const char *no_cupti; /* why none can be used */
    const char *identity; /* text that changes with the GPUs, the driver or CUPTI */
    const char *answer;   /* all that the helper said */
    const char *unknown_metric;

    struct km_benchmarks benchmarks;
    struct km_arena arena;
};

#define KM_NO_HELPERS                                                                              \
    "this kmodel was built without the CUDA toolkit; install CUDA 12.6 Update 2 or later and "     \
    "build it again"

/* These fill in as much as they can, and set `failure` if there is no GPU or they did not finish.
 */
void km_machine_query(struct km_machine *machine);
void km_machine_calibrate(int index, struct km_machine *machine);

/*
 * Also finds a CUPTI, or tries the one that is named. Unless `afresh`, the answer may be one that
 * is remembered since the machine started, which spares starting the driver.
 */
void km_machine_describe(const char *cupti, bool afresh, struct km_machine *machine);

/* A metric that the user named in the plan and that the newest GPU's chip lacks, or NULL. */
const char *km_machine_unknown_metric(struct km_machine *machine, const struct km_plan *plan,
                                      const char *chip);

/* The compute capability that all of the GPUs have, or 0. */
int km_machine_capability(const struct km_machine *machine);

/* False if there is surely no driver to ask. It takes microseconds, where asking starts a program.
 */
bool km_machine_may_have_driver(void);

void km_machine_free(struct km_machine *machine);
