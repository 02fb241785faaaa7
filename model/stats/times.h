/* Statistics of launch durations. */
#pragma once

#include "model/profile/kernel.h"

struct km_times km_kernel_times(const struct km_kernel *kernel);
