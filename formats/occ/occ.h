/* Saving a profile as a .occ file. docs/occ-format.md describes it. */
#pragma once

#include <stdio.h>

#include "model/profile/profile.h"

#define KM_OCC_FORMAT "kmodel.occ"
enum { KM_OCC_VERSION = 2 };

/* All of a profile, and beside it what was asked, so that it opens as it was shown. */
struct km_saving {
    const struct km_profile *profile;
    const struct km_device *devices;         /* the profile's, in full */
    const struct km_query *const *queries;   /* for each source */
    const struct km_counts *const *declared; /* for each kernel; NULL where it has none */
};

void km_occ_write(const struct km_saving *saving, FILE *stream);
