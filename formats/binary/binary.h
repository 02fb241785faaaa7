#pragma once

#include "model/profile/profile.h"

/* Parts of a binary refer to one another, so one that cannot seek is held in memory. */
#define KM_MOST_HELD_BINARY_BYTES (4ULL << 30)

/* Adds the kernels of an open file; `path` may be NULL. Returns the binary's fault, or NULL. */
const char *km_read_binary(int file, const char *path, struct km_profile *profile);
