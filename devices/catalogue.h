/* The devices that kmodel knows: the built-in ones, and the user's own files. */
#pragma once

#include "devices/builtin.h"
#include "devices/names.h"

struct km_devices {
    struct km_device *items; /* the caller frees them */
    size_t count;
};

/* Appends each device that may have this name, the user's first. Any may have the name "". */
bool km_catalogue_search(const char *name, struct km_devices *found, struct km_error *error);

/* All of them, the oldest architecture first. */
bool km_catalogue_list(struct km_devices *all, struct km_error *error);

/* The folder for the user's own files, which the caller frees, or NULL with no home. */
char *km_catalogue_user_folder(void);
