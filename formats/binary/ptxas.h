/* Compiling PTX with the ptxas on the PATH. */
#pragma once

#include "model/profile/ptx.h"
#include "support/memory.h"

/*
 * Fills in the outcome of each build, on all cores. Complaints are the arena's. It fails only if
 * ptxas cannot be run or the PTX cannot be read.
 */
bool km_ptxas_build(struct km_build *builds, size_t count, struct km_arena *arena,
                    struct km_error *error);
