/* Emptying the L2 cache of the program's data, for a cold run. */
#pragma once

#include <cuda.h>

#include "support/error.h"

/* Waits until it is done. A callback may not allocate or launch, so another thread does. */
bool km_sweep_cache(CUcontext context, CUdevice device, struct km_error *error);
