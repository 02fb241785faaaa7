/* The GPUs of this machine, and their measured ceilings. */
#pragma once

#include "views/document.h"

/* The GPUs present, identified. Fails at once where there is no driver. The caller frees. */
bool present_gpus(struct km_device **gpus, size_t *count, struct km_error *error);

/* Measures the ceilings of the GPU at that CUDA index, and adds a table of them to the document. */
bool calibrate_gpu(int index, struct km_device *gpu, struct document *document,
                   struct km_error *error);
