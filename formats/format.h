/* A kind of file. Each is one file in formats/, and a row of the table in read.c. */
#pragma once

#include "formats/input.h"
#include "model/profile/profile.h"

struct km_format {
    const char *name; /* "Nsight Compute report" */

    /* Decides from the input's head alone. */
    bool (*recognises)(const struct km_input *input);

    /*
     * Adds the file's facts to the profile, whose newest source is this file. A file that is only
     * partly readable succeeds with a note. The caller puts the file's name before an error.
     */
    bool (*read)(struct km_input *input, struct km_profile *profile, struct km_error *error);
};

extern const struct km_format km_format_ncu_report, km_format_ncu_export, km_format_ncu_occ,
    km_format_nsys, km_format_nsys_report, km_format_nsys_stats, km_format_torch_trace,
    km_format_binary, km_format_archive, km_format_ptx, km_format_compiler_log, km_format_occ;

/* Kinds that kmodel knows but does not read. It fails with the command that makes one it does. */
extern const struct km_format km_format_unread;
