/*
 * The instruction roofline of Ding and Williams (2019): warp instructions per second are at most
 * the peak, and at most transactions per second times instructions per transaction.
 */
#pragma once

#include "model/result.h"

enum { KM_TRANSACTION_BYTES = 32 };

enum km_memory_space { KM_GLOBAL_SPACE, KM_SHARED_SPACE, KM_MEMORY_SPACES };

/* The loads and stores of one space. A transaction of shared memory is a whole wavefront. */
struct km_accesses {
    double per_second; /* warp instructions */
    double intensity;  /* of those per transaction: its wall tells the pattern of access */
    double ideal;      /* the same, if no sector were wasted and no bank in conflict */
    double roof;       /* transactions per second */
};

/* Of a kernel's typical launch. What the counters do not give is NaN. */
struct km_instructions {
    double seconds, sm_hz;
    double warp_per_second;   /* as issued */
    double thread_per_second; /* the instructions of threads that were at work, over 32 */
    double peak_per_second;
    double intensity[KM_LEVELS]; /* of those per transaction */
    double roof[KM_LEVELS];      /* transactions per second */
    struct km_accesses accesses[KM_MEMORY_SPACES];
    const char *nearest_roof;          /* "issue" or the name of a level; NULL if none is known */
    struct km_figure fraction_of_roof; /* a lower bound if any transactions or roof are unknown */
};

/* False if its instructions were not counted. */
bool km_instructions_of(const struct km_result *kernel, struct km_instructions *instructions);
