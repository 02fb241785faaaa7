/* From the functions of binaries and compiler logs to launches: which code goes with which GPU. */
#pragma once

#include "analysis/launches/what_if.h"

/* Adds each compiled function on the architecture that it was compiled for. */
bool km_add_functions_as_compiled(const struct km_launch_plan *plan, struct km_error *error);

/* Adds each compiled function with the code that this device would load. */
void km_add_functions_for(const struct km_launch_plan *plan, int device);
