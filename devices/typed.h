/* Finding a built-in device by a name as people type it: "4090", "H100 PCIe", "a100-1g.5gb". */
#pragma once

#include <kmodel.h>

/* Fails if no device has the name, or several may, and says which come nearest. */
bool km_builtin_find(const char *name, struct km_device *device, struct km_error *error);
