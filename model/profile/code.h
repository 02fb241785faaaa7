/* Compiled code, as the driver and the linker see it. */
#pragma once

#include "model/profile/kernel.h"

/* How much the driver prefers this code for the device: 0 if it cannot load it at all. */
int km_code_preference(const struct km_code *code, int compute_capability);

/* A kernel's own static shared memory, from the figure that nvlink prints for it. */
int km_shared_from_linker(int printed_bytes, int architecture);
