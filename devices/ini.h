/* Device files. docs/devices.md describes them. */
#pragma once

#include <kmodel.h>

/* Reads only what the file itself gives, and the name of its `base`, if any, into base[64]. */
bool km_device_read(const char *path, struct km_device *device, char *base, struct km_error *error);
