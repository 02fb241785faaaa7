/* What the fuzzers share. Each is a file that defines the entry point below. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analyse.h"
#include "analysis/view.h"
#include "formats/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reads the bytes as a file of that format, and runs the model on whatever comes of them. */
static inline void fuzz_format(const struct km_format *format, const uint8_t *data, size_t size)
{
    struct km_profile profile = {.keep_instances = size % 2,
                                 .depth = (enum km_depth)((int)(size % 5) - 1)};
    struct km_input input;
    struct km_error error;
    char path[32];
    const int file = memfd_create("fuzz", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (write(file, data, size) > 0 && km_input_open(&input, path, &error)) {
        km_profile_add_source(&profile, "fuzz", format->name);
        if (format->recognises(&input) && format->read(&input, &profile, &error)) {
            struct km_analysis analysis;
            if (km_analyse(&profile, &(struct km_query){.use = size % 3 ? KM_DESCRIBE : KM_CHECK},
                           &analysis, &error))
                km_view_of(&analysis,
                           profile.operators.count && size % 7 ? KM_BY_OPERATOR : KM_BY_BASE_NAME);
            km_analysis_free(&analysis);
        }
        km_input_close(&input);
    }
    km_profile_free(&profile);
    close(file);
}
