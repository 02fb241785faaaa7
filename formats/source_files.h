/* The source files that line tables name, and their text. */
#pragma once

#include <limits.h>

#include "model/profile/profile.h"

struct km_file_path {
    char text[PATH_MAX];
};

/* A path in one spelling: a "/" before each part, and no "." or ".." among them. */
struct km_file_path km_tidy_path(const char *path, size_t size);

/* The profile's one record of a file of its newest source. */
const struct km_file *km_profile_file(struct km_profile *profile, const char *path, uint64_t size,
                                      uint64_t modified);

void km_file_set_text(struct km_file *file, const char *text, size_t size, struct km_arena *arena);

/*
 * Reads the text of the files that have none yet. One is taken from its own path only if its size
 * and time are those of the compilation, so that a stranger's report cannot ask for a private file.
 * Otherwise it is looked for in the folders, by the longest end of its path that is there.
 */
void km_read_source_files(struct km_profile *profile, const char *const *folders, size_t count);
