/* Making one description of a GPU from two. */
#pragma once

#include <kmodel.h>

/* Whether two figures of a device differ by more than that share. False where either is unknown. */
bool km_figures_differ(double a, double b, double tolerance);

/* Fills in a GPU from a device that it does not contradict. */
void km_device_adopt(struct km_device *gpu, const struct km_device *device);

/* Leaves in `device` only the values that `other` has too. */
void km_device_keep_common(struct km_device *device, const struct km_device *other);
