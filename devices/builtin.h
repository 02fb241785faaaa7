/* The built-in devices. Nothing here opens a file or allocates. */
#pragma once

#include <kmodel.h>

/*
 * Loads the next device that may have this name, and moves `*at`, which starts at 0, past it.
 * Any device may have the name "". False when none is left.
 */
bool km_builtin_next(const char *name, size_t *at, struct km_device *device);

/* Whether this is the id of a built-in device, or of a MIG slice of one. */
bool km_catalogue_is_builtin(const char *id);

/* Loads the architecture of that compute capability. False if there is none. */
bool km_catalogue_architecture(int compute_capability, struct km_device *device);

/* Fills in what the compute capability alone decides: limits, and FP64, FP32 and FP16 rates. */
void km_device_take_architecture(struct km_device *device);
