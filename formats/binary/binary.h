#pragma once

#include "model/profile/profile.h"

/* Adds the kernels of an open file; `path` may be NULL. Returns the binary's fault, or NULL. */
const char *km_read_binary(int file, const char *path, struct km_profile *profile);
