/* A cubin's ".debug_line": DWARF 2, with NVIDIA's record of inlined calls. */
#pragma once

#include "model/profile/profile.h"

/* Instructions in a row that come from one line. */
struct km_line_stretch {
    size_t anchor;       /* where the table sets their base address; a relocation names that */
    uint32_t start, end; /* from that base */
    struct km_place place, origin;
};

struct km_line_table {
    struct km_line_stretch *stretches; /* the caller frees them */
    size_t count;
};

/* Decodes all that is whole. Damage ends a unit of the table, and leaves its code with no lines. */
struct km_line_table km_decode_lines(const unsigned char *bytes, size_t size,
                                     struct km_profile *profile);
