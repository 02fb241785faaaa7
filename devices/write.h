/* Writing device files. */
#pragma once

#include <kmodel.h>
#include <stdio.h>

/* Writes a file that loads as this device. */
void km_device_write(const struct km_device *device, FILE *stream);

/* The same, whole or not at all. Without `replace` it fails if the name is taken. */
bool km_device_save(const char *path, const struct km_device *device, bool replace,
                    struct km_error *error);
