/* Gathers a trace's launches into the calls of the operators that made them. */
#pragma once

#include "formats/trace/ranges.h"

/* What was launched. A copy or memset has a record with no name. */
struct km_launched {
    struct km_record record;
    enum km_activity activity;
    size_t lane;
};

struct km_link {
    const struct km_call *call;
    int64_t ns;              /* negative if unknown */
    uint32_t target, kernel; /* indexes among the targets, and in the profile */
};

struct km_linking {
    struct km_profile *profile;
    const struct km_host *host;
    /* By an operator's tag: its dims, types, strides and values, each ending in a NUL. */
    const struct km_index *arguments;
    struct km_calls *calls;
    const struct km_launched *targets;
};

/* Adds the operators to the profile, unless no launch has one. It reorders the links. */
void km_link_operators(const struct km_linking *from, struct km_link *links, size_t count);
