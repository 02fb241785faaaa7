/* Finding the CUPTI to use. */
#pragma once

#include "support/error.h"

struct km_cupti_search {
    const char *path; /* the user's choice, a library or its folder; else NULL */
    int driver_major; /* the driver's CUDA release, or 0 where the driver is on other machines */
    int capability;   /* of the newest GPU */
};

/*
 * Binds km_cupti to the newest library that works with the driver. With no driver it loads none,
 * since some then crash, and gives the first that it finds. The caller frees the path.
 */
char *km_cupti_locate(const struct km_cupti_search *search, struct km_error *error);
