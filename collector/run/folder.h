/* The folder of one run, which holds its plan and its logs, and that of kmodel's helpers. */
#pragma once

#include "collector/run/plan.h"

/* Makes a new folder inside `parent`, and returns its absolute path, which the caller frees. */
char *km_folder_create(const char *parent, const char *stem, struct km_error *error);

bool km_folder_write_plan(const char *folder, const struct km_plan *plan, struct km_error *error);

/* The paths of the files whose names end with `extension`, sorted. Free with km_paths_free(). */
struct km_paths {
    char **items;
    size_t count;
};

struct km_paths km_folder_list(const char *folder, const char *extension);
void km_paths_free(struct km_paths *paths);

void km_folder_remove(const char *folder);

#define KM_HELPER "kmodel-cuda"
#define KM_INJECTED_LIBRARY "libkmodel-inject.so"

/* The path of a file among kmodel's helpers, which the caller frees. */
char *km_helper_path(const char *name);
