/* A device file's peaks against the counters' own, and the clocks that the run really had. */
#pragma once

#include "analysis/checks/validation.h"

/*
 * Holds `spec`, a device file as it was written, against what the GPU at that index and its
 * counters say. `named` is whether the user chose the file.
 */
void km_check_device(struct km_checks *checks, int index, const struct km_device *gpu,
                     const struct km_device *spec, bool named, const struct km_work *work);
