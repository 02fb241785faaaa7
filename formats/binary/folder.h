#pragma once

#include "model/profile/profile.h"

/* Reads the CUDA binaries in a folder and below it, each as a source. */
bool km_read_folder(const char *path, struct km_profile *profile, struct km_error *error);

/* Reads one such binary from an open file. */
void km_read_in_folder(int file, const char *path, bool on_disk, const char *folder,
                       struct km_profile *profile);
