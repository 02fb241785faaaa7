/* What a launch's metrics say of its shape, its time and its GPU. For the readers. */
#pragma once

#include "model/profile/kernel.h"

/* The duration that a launch's metrics give, or NaN. */
double km_sample_seconds(const struct km_sample *sample);

/* Fills in what the metrics say, and leaves the rest. */
void km_sample_describe(const struct km_sample *sample, struct km_launch *launch,
                        struct km_device *gpu);
