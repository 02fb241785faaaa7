#include "model/roofline/work.h"

const char *km_origin_name(enum km_origin origin)
{
    static const char *const names[] = {NULL, "counted", "derived", "declared"};
    return names[origin];
}

const char *km_bound_name(enum km_bound bound)
{
    static const char *const names[KM_BOUNDS] = {NULL, "compute", "dram",   "l2",
                                                 "l1", "memory",  "launch", "latency"};
    return names[bound];
}
