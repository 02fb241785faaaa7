#pragma once

#include "model/profile/profile.h"

/* Gives the functions from `first` on the PTX that Triton or `nvcc --keep` left beside a cubin. */
void km_find_ptx_beside(const char *cubin_path, struct km_profile *profile, size_t first);
