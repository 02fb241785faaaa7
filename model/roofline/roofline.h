/* A kernel's place under the roofs, and the verdict that follows. */
#pragma once

#include "model/result.h"

/* Clocks read from a shorter launch are unreliable. */
#define KM_RELIABLE_SECONDS 20e-6

/* Below this, starting a kernel costs about as much as running it. */
#define KM_TINY_SECONDS 10e-6

/* From this share of its peak, a roof or a unit is what bounds a kernel. */
#define KM_BOUND_SHARE 0.6

/* Fills in `work`, `counted_launches` and `mixed` from the kernel's counters or declared counts. */
void km_roofline_gather(const struct km_result *kernel, const struct km_device *device,
                        struct km_roofline *roofline);

/* Fills in the rest, from the work and its clocks. */
void km_roofline_place(const struct km_launch *launch, const struct km_device *device,
                       bool warm_cache, struct km_roofline *roofline);

/* The FLOPs of all precisions, or NaN if none is known. */
double km_work_flops(const struct km_work *work);
