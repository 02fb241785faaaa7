#pragma once

#include "model/profile/profile.h"

/* Gives the functions from `first` on the launch that Triton's metadata beside the file states. */
void km_apply_triton_metadata(const char *code_path, struct km_profile *profile, size_t first);
