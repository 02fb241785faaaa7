/* What the fuzzers share. Each is a file that defines the entry point below. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "devices/match.h"
#include "formats/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reads the bytes as a file of that format, and runs the model on whatever comes of them. */
static inline void fuzz_format(const struct km_format *format, const uint8_t *data, size_t size)
{
    struct km_profile profile = {.keep_raw = size % 2};
    struct km_input input;
    struct km_error error;
    char path[32];
    const int file = memfd_create("fuzz", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (write(file, data, size) > 0 && km_input_open(&input, path, &error)) {
        km_profile_add_source(&profile, "fuzz", format->name);
        if (format->recognises(&input) && format->read(&input, &profile, &error)) {
            for (size_t i = 0; i < profile.device_count; i++)
                if (!profile.devices[i].limits.warps)
                    km_device_take_architecture(&profile.devices[i]);
            km_profile_model(&profile);
            km_profile_view(&profile, KM_BY_BASE_NAME);
        }
        km_input_close(&input);
    }
    km_profile_free(&profile);
    close(file);
}
