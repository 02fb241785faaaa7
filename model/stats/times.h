/* Statistics of launch durations. */
#pragma once

#include "model/profile/kernel.h"

struct km_times {
    size_t launches; /* those that were timed */
    double total, min, mean, median, max, deviation;
    double lower_quartile, upper_quartile;
};

struct km_times km_kernel_times(const struct km_kernel *kernel);
