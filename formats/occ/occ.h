/* The .occ document, which --format json also prints. docs/occ-format.md describes it. */
#pragma once

#include "formats/json_writer.h"
#include "model/profile/profile.h"

#define KM_OCC_FORMAT "kmodel.occ"
enum { KM_OCC_VERSION = 1 };

/* Names in the document, by the enums' values; NULL for unknown. */
extern const char *const km_occ_caches[3];
extern const char *const km_occ_timings[3];

/* The ints of a launch and of compiled code, by name. Each table ends with a NULL name. */
struct km_occ_int {
    const char *name;
    size_t offset;
    int absent; /* the value that null stands for */
};

extern const struct km_occ_int km_occ_launch_ints[], km_occ_code_ints[];

/* Each writes members of an object that is open. */
void km_occ_write_source(struct km_json *json, const struct km_source *source);
void km_occ_write_totals(struct km_json *json, const struct km_profile *profile);
void km_occ_write_device(struct km_json *json, const struct km_device *device);
void km_occ_write_launch(struct km_json *json, const struct km_kernel *kernel);
void km_occ_write_counts(struct km_json *json, const char *key, const struct km_counts *counts);
void km_occ_write_bulk(struct km_json *json, const struct km_kernel *kernel);
