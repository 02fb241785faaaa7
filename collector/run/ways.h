/* The ways of measuring, best first. */
#pragma once

#include "collector/run/plan.h"

enum km_backend { KM_BACKEND_AUTO, KM_BACKEND_CUPTI, KM_BACKEND_NCU, KM_BACKEND_TIME };

struct km_way {
    const char *name;
    enum km_backend backend;
    struct km_way_settings settings;
    const char *title; /* completes "kmodel is" */
};

enum { KM_WAYS = 8 };

extern const struct km_way km_ways[KM_WAYS];

/* NULL if there is none of that name. */
const struct km_way *km_way_find(const char *name);
