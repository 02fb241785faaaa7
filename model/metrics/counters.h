/* The formulas that turn a launch's counters into its work. */
#pragma once

#include "model/profile/kernel.h"
#include "model/roofline/work.h"

struct km_work km_sample_work(const struct km_sample *sample, const struct km_launch *launch,
                              const struct km_device *device);
