/* A GPU's measured ceilings, each held against its peak. */
#pragma once

#include "model/timings.h"
#include "views/document.h"

/* Those that are plausible become the GPU's calibration. */
void show_ceilings(struct document *document, const struct km_benchmarks *benchmarks,
                   struct km_device *gpu);
