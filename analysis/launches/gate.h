/* The gate on occupancy. It passes only what is known to reach the mark. */
#pragma once

#include "analysis/analysis.h"

enum km_gate {
    KM_GATE_PASSES,
    KM_GATE_BELOW,
    KM_GATE_UNKNOWN,
    KM_GATE_UNLINKED,        /* linking may add registers and shared memory */
    KM_GATE_NEEDS_REGISTERS, /* it passes on the assumed ones, and would not on others */
    KM_GATE_NEEDS_DYNAMIC,   /* it passes only without the dynamic shared memory that it declares */
    KM_GATE_NEEDS_BLOCK,     /* it passes at the best size, and would not at another */
    KM_GATE_NEEDS_TMEM,      /* it passes only if tensor memory does not hold it to one block */
    KM_GATES
};

enum km_gate km_gate_of(const struct km_result *kernel, double least);
