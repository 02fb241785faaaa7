/* The host side of counting, which needs no GPU: from metric names to passes, and back to values.
 */
#pragma once

#include "collector/cuda/cupti_api.h"
#include "collector/run/plan.h"

struct km_image {
    uint8_t *bytes;
    size_t size;
};

struct km_chip {
    const char *name; /* "GH100" */
    int compute_capability;
    struct km_image availability; /* of the counters on offer; may be empty */
};

struct km_schedule {
    CUpti_Profiler_Host_Object *host;
    const char **names; /* borrowed from the plan */
    enum km_role *roles;
    size_t count;
    struct km_image config;
    size_t passes;
};

/* Schedules those of the plan's metrics that the chip has. Free the schedule even on failure. */
bool km_schedule_build(const struct km_plan *plan, const struct km_chip *chip,
                       struct km_schedule *schedule, struct km_error *error);
void km_schedule_free(struct km_schedule *schedule);

/* Schedules `names` afresh, after they have changed. */
bool km_schedule_configure(const struct km_chip *chip, struct km_schedule *schedule,
                           struct km_error *error);

/* The sum of the values of one role, or NaN if the schedule has none or one was not collected. */
double km_schedule_sum(const struct km_schedule *schedule, const double *values, enum km_role role);

/* The place of a metric among the schedule's names and values, or -1. */
int km_schedule_find(const struct km_schedule *schedule, const char *name);

/* How many launches a decoded counter image holds. */
bool km_image_ranges(const struct km_image *image, size_t *ranges, struct km_error *error);

/* Gives a value for each name; one that is not finite was not collected. */
bool km_schedule_evaluate(const struct km_schedule *schedule, const struct km_image *image,
                          size_t range, double *values, struct km_error *error);
