/* Applying a query's changes to a launch, sweeps included. */
#pragma once

#include "analysis/analysis.h"

enum { KM_MOST_SWEPT_LAUNCHES = 250000 };

/* What is selected of one part of the input. */
struct km_launch_plan {
    struct km_analysis *analysis;
    const struct km_query *query;
    const struct km_kernel **kernels;
    size_t kernel_count;
    const struct km_function **functions;
    size_t function_count;
    bool several; /* there is more than one function to check */
};

/* Adds the changed kernel, as a launch that has not run, once for each value of the sweeps. */
void km_add_what_if(const struct km_launch_plan *plan, const struct km_kernel *kernel, int device);
