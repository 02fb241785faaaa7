/* Dividing a schedule into groups of one pass each, so that no launch has to be replayed. */
#pragma once

#include "collector/cuda/schedule.h"

/* Set the first two and zero the rest. The groups are worked out when they are first asked for. */
struct km_spread {
    const struct km_chip *chip;
    const struct km_schedule *whole;
    struct km_group {
        struct km_schedule schedule;
        enum km_role role;
    } * groups;
    size_t count;
    bool partial; /* some metric is in no group */
};

/*
 * The first group has the time and the most important counters. A metric that alone needs several
 * passes is in none. NULL past the last.
 */
const struct km_schedule *km_spread_group(struct km_spread *spread, size_t group);

/* Of a group that exists: KM_ROLE_PATCHED, KM_ROLE_TENSOR, or KM_ROLE_OTHER for any other. */
enum km_role km_spread_role(const struct km_spread *spread, size_t group);

void km_spread_free(struct km_spread *spread);
