/* NVIDIA's names for the counters that a report gives for each instruction. */
#pragma once

#include "model/metrics/stalls.h"
#include "model/profile/listing.h"

/* Its instances are the addresses of a kernel and its callees, in no order. */
#define KM_FUNCTION_ADDRESSES "launch__function_pcs"

/* The tally that a metric's instances feed, or KM_TALLIES. For samples, `*stall` is their reason.
 */
enum km_tally km_tally_of(const char *metric, const char **stall);

/* What is known of such a reason, or NULL. */
const struct km_stall *km_sampled_stall(const char *reason);
