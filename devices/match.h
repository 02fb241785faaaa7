/* Matching what a file or a driver says of a GPU to the catalogue. What it says always wins. */
#pragma once

#include "devices/builtin.h"
#include "devices/merge.h"

/* Fills in a GPU from its product, or from its architecture alone if no product is exactly it. */
bool km_device_identify(struct km_device *gpu, struct km_error *error);

/* What `gpu` says that shows it not to be `device`, such as "SM count", or NULL if nothing does. */
const char *km_device_contradiction(const struct km_device *gpu, const struct km_device *device);
