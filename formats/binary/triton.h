#pragma once

#include <stdio.h>

#include "model/profile/profile.h"

enum { KM_MOST_TRITON_BYTES = 1 << 20 };

/* Opens a file to read, or sets errno. */
typedef FILE *km_opener(const char *path, void *context);

/*
 * Gives the functions from `first` on what Triton's files beside their cubin or PTX state. With no
 * opener, those are on disk.
 */
void km_apply_triton_metadata(struct km_profile *profile, size_t first, km_opener *opener,
                              void *context);

/* Whether it may ask the opener for a file of this name. */
bool km_is_triton_file(const char *path);
