/* What is known of the function behind a launch. It is asked of the driver once. */
#pragma once

#include <cuda.h>
#include <stdatomic.h>
#include <stdint.h>

#include "collector/run/plan.h"

enum { KM_MOST_ARGUMENTS = 64 };

struct km_known_function {
    const char *name;
    CUfunction handle;
    CUdevice device;
    unsigned number; /* shared by functions that a trace cannot tell apart */
    int registers, static_shared;
    int cluster[3];     /* as compiled in */
    bool chosen;        /* by the plan's patterns */
    atomic_bool *waits; /* so that counting would hang; one flag for all functions of a name */
    int argument_count;
    uint16_t argument_bytes[KM_MOST_ARGUMENTS];
};

void km_functions_start(const struct km_plan *plan);

/*
 * The function of a handle in the current context, or NULL if the driver does not know it. The
 * handle may be a CUkernel, as the runtime's are. `symbol` is used only if the driver cannot name
 * it, since CUPTI has been seen to pass a wild pointer. The result never moves.
 */
const struct km_known_function *km_function_find(CUcontext context, CUfunction handle,
                                                 const char *symbol);

/* Handles may now be reused for other functions. */
void km_functions_forget(void);

/* No function of this name is counted any more. `reason` completes "since". */
void km_function_exclude(const struct km_known_function *function, const char *reason);

/* The arguments that look like sizes and counts, which decide how much work is done. */
struct km_variant {
    uint64_t hash;
    uint64_t plain_hash; /* leaves out structs, whose padding may hold anything */
    double size;         /* the product of those outside structs */
};

struct km_variant km_function_variant(const struct km_known_function *function,
                                      void *const *arguments);
