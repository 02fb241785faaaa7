/* Which launches to count: a few of each function and launch shape, and those that take the time.
 */
#pragma once

#include "collector/inject/target.h"

void km_quotas_start(const struct km_plan *plan);

/*
 * Notes a launch, and sets its `quota`, `step` and `round`. `arguments` may be NULL. A step other
 * than KM_STEP_NONE must be answered by km_quota_settle().
 */
void km_quota_claim(struct km_launch_target *target, void *const *arguments);

enum km_settlement {
    KM_DONE,    /* `round` has moved on */
    KM_UNUSED,  /* the next launch may take the step */
    KM_FAILED,  /* a later one may */
    KM_STALLED, /* the launch did not end by itself */
};

void km_quota_settle(struct km_launch_target *target, enum km_settlement settlement);

/* The trace has the time of one of these launches. It takes no lock. */
void km_quota_observe(struct km_quota *quota, int64_t ns);

/* Logs why kernels were left with too few counts. */
void km_quotas_explain(void);
