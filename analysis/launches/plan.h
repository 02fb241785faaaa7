/* The launches to check, while they are gathered. */
#pragma once

#include "views/occupancy/occupancy.h"

enum { MOST_SWEPT_LAUNCHES = 250000 };

struct plan {
    struct session *session;
    const struct launch_options *options;
    struct km_kernel *kernels;
    size_t count;
    bool several; /* there is more than one function to check */
};

/* what_if.c */

/* How many launches the sweeps make of each kernel: 1 without any. */
double swept_launches(const struct launch_options *options);

/* Adds the kernel with the options applied, as a launch that has not run, once for each value of
 * the sweeps. */
void add_what_if(struct plan *plan, const struct km_kernel *kernel, int device);

/* compiled.c */

/* Adds each compiled function on the architecture that it was compiled for. */
bool add_functions_as_compiled(struct plan *plan);

/* Adds each compiled function with the code that this device would load. */
void add_functions_for(struct plan *plan, int device);
