/* What the name of a library's kernel gives away of how it multiplies. */
#pragma once

#include <stdbool.h>

enum km_multiplier { KM_MULTIPLIER_UNKNOWN, KM_CUDA_CORES, KM_TENSOR_CORES };

enum km_multiplier km_kernel_multiplier(const char *name);

/* Whether it is a matrix product or a convolution that tensor cores could have run, but did not. */
bool km_kernel_misses_tensor_cores(const char *name);

/* Whether it is the slow variant of a product, for rows that are no multiple of 16 bytes. */
bool km_kernel_is_misaligned(const char *name);
