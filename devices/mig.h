/* MIG slices, which are derived from their product and have no files of their own. */
#pragma once

#include "devices/names.h"

/* The parts of "a100-1g.5gb", or of the driver's "NVIDIA A100-SXM4-40GB MIG 1c.3g.20gb". */
struct km_mig_name {
    char product[KM_NAME_BYTES];
    char profile[16]; /* "3g.20gb" */
    int slices;       /* 3 */
    int own_slices;   /* 1: fewer in a compute instance, which shares the memory of its profile */
    int gigabytes;
};

/* False if the name has no profile. */
bool km_mig_split(const char *name, struct km_mig_name *parts);

/* Whether the product's file lists that profile. */
bool km_mig_offered(const struct km_device *product, const struct km_mig_name *name);

/* Cuts a product down to that slice. The SM count is unknown unless the product lists it. */
void km_mig_slice(struct km_device *device, const struct km_mig_name *name);
