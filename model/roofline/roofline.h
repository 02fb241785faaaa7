/* A kernel's place under the roofs, and the verdict that follows. */
#pragma once

#include "model/profile/kernel.h"
#include "model/roofline/work.h"

/* The clocks and the time of a shorter launch are often misread. */
#define KM_RELIABLE_SECONDS 20e-6

/* About what an empty kernel takes. */
#define KM_OVERHEAD_SECONDS 2e-6

/* Below this, starting a kernel costs about as much as running it. */
#define KM_TINY_SECONDS 10e-6

/* From this share of its peak, a roof or a unit is what bounds a kernel. */
#define KM_BOUND_SHARE 0.6

/* Fills in all that follows from `roofline->work` and its clocks. */
void km_roofline_place(const struct km_launch *launch, const struct km_device *device,
                       bool warm_cache, struct km_roofline *roofline);

/* The share of its peak that a memory level was busy, by its bytes or by the profiler's figure. */
double km_level_share(const struct km_roofline *roofline, enum km_level level);
