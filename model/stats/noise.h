/* Whether two runs of a kernel differ by more than noise. */
#pragma once

#include "model/profile/kernel.h"

/* A launch's usual time, which a few slow launches do not move. */
double km_usual_seconds(const struct km_kernel *kernel);

/*
 * The ratio of times, above 1, that noise alone may give. NaN if a run has one launch, or if their
 * launches do `mixed` work and are not equally many.
 */
double km_noise_ratio(const struct km_kernel *a, const struct km_kernel *b, bool mixed);
