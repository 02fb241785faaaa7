#pragma once

#include "model/profile/profile.h"

/*
 * Recognises each file by its content, and adds what it holds to the profile. "-" is standard
 * input. A binary, folder or archive with no CUDA code is an error only if all the paths are such.
 */
bool km_read_files(const char *const *paths, size_t count, struct km_profile *profile,
                   struct km_error *error);

static inline bool km_read_file(const char *path, struct km_profile *profile,
                                struct km_error *error)
{
    return km_read_files(&path, 1, profile, error);
}
