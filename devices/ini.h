/* Device files. docs/devices.md describes them. */
#pragma once

#include <kmodel.h>
#include <stdio.h>

/* Reads only what the file itself gives, and the name of its `base`, if any, into base[64]. */
bool km_device_read(const char *path, struct km_device *device, char *base, struct km_error *error);

/* Writes a file that loads as this device. */
void km_device_write(const struct km_device *device, FILE *stream);
