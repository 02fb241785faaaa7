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

/* Writes the document's members. Without `raw` it lacks the bulky facts, and cannot be reopened. */
void km_occ_write(struct km_json *json, const struct km_profile *profile, bool raw);

void km_occ_write_peaks(struct km_json *json, const struct km_device *device);
void km_occ_write_results(struct km_json *json, const struct km_kernel *kernel,
                          const struct km_device *device);

bool km_occ_save(const char *path, const struct km_profile *profile, bool replace,
                 struct km_error *error);
