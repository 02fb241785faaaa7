#include "collector/run/ways.h"

#include <string.h>

const struct km_way km_ways[KM_WAYS] = {
    {"full", KM_BACKEND_CUPTI, {KM_TRACING_PAUSED}, "counting with CUPTI"},
    {"no-replay",
     KM_BACKEND_CUPTI,
     {KM_TRACING_PAUSED, .never_replay = true},
     "counting with CUPTI, one pass to a launch"},
    {"no-pause",
     KM_BACKEND_CUPTI,
     {KM_TRACING_ALWAYS},
     "counting with CUPTI, with the trace left on"},
    {"no-sass",
     KM_BACKEND_CUPTI,
     {KM_TRACING_PAUSED, .never_patch = true},
     "counting with CUPTI, but no FLOPs outside the tensor cores"},
    {"no-trace",
     KM_BACKEND_CUPTI,
     {KM_TRACING_NEVER},
     "counting with CUPTI, and timing only the counted launches"},
    {"minimal",
     KM_BACKEND_CUPTI,
     {KM_TRACING_ALWAYS, .never_replay = true, .never_patch = true},
     "counting with CUPTI, with no replay, no pause and no FLOPs outside the tensor cores"},
    {"ncu", KM_BACKEND_NCU, {KM_TRACING_NEVER}, "counting with Nsight Compute"},
    {"time", KM_BACKEND_TIME, {KM_TRACING_ALWAYS}, "timing only, with no counters"},
};

const struct km_way *km_way_find(const char *name)
{
    for (const struct km_way *way = km_ways; way < km_ways + KM_WAYS; way++)
        if (strcmp(way->name, name) == 0)
            return way;
    return NULL;
}
