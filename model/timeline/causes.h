/* What the host was doing while a GPU was idle. */
#pragma once

#include "model/profile/profile.h"
#include "model/timeline/events.h"

/* Nanoseconds from a lane's first event. */
struct km_stretch {
    int64_t start, end;
};

/* Fills in the timeline's gaps and causes, from a sorted lane's long gaps in order of time. */
void km_explain_gaps(const struct km_lane *lane, struct km_host *host,
                     const struct km_stretch *gaps, size_t gap_count, struct km_profile *profile,
                     struct km_timeline *timeline);
