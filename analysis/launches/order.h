/* Putting the launches that need attention first. */
#pragma once

#include "analysis/view.h"

enum km_launch_order {
    KM_USUAL_ORDER, /* the caller's choice */
    KM_WORST_FIRST, /* those that cannot launch, then unknown ones, then by occupancy */
    KM_MOST_REGISTERS,
    KM_MOST_SHARED,
    KM_MOST_SPILLS, /* by the bytes spilled, else by the stack */
    KM_BY_LABEL,
    KM_AS_READ /* by time, for a run */
};

/* Whether it cannot launch or, unless `least` is 0, does not pass that gate. */
bool km_launch_fails(const struct km_result *kernel, double least);

/* A copy of the view in that order, with only the failures if `only_failures`. */
struct km_view km_order_launches(const struct km_view *view, enum km_launch_order order,
                                 bool only_failures, double least);
