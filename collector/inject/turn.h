/* Only one process at a time can hold a GPU's counters, or even ask what they are. */
#pragma once

#include <cuda.h>

#include "support/error.h"

/* Waits a while for any other process that kmodel measures on this machine, whoever started it. */
bool km_turn_begin(CUdevice device, struct km_error *error);

/* Harmless without a turn. */
void km_turn_end(void);
