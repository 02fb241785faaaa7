/* Tensor FLOPs: from the operation counters, else from the shapes in the names of MMA opcodes. */
#pragma once

#include "model/metrics/readings.h"

/* Fills in the tensor FLOPs and their peaks. False if some tensor work has no count. */
bool km_count_tensor_work(const struct km_readings *readings, const struct km_device *device,
                          struct km_work *work);
