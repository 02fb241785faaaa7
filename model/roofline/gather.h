/* One kernel's work: the mean over its counted launches, or what the user declared. */
#pragma once

#include "model/result.h"

/* Starts a roofline with its `work`, `counted_launches`, `spoken_for` and `mixed`. */
void km_roofline_gather(const struct km_result *kernel, struct km_roofline *roofline);
