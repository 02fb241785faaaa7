#pragma once

#include "formats/binary/contents.h"

#define KM_FATBIN_MAGIC "\x50\xed\x55\xba"

enum km_fatbins {
    KM_FATBINS_ALONE,        /* with only padding between them */
    KM_FATBINS_AMONG_OTHERS, /* anywhere in other data */
    KM_FATBINS_LINKED        /* the inputs of a device link that is in the file too */
};

/* Lists the images of the fat binaries in a range that lies inside the file. */
void km_find_fatbins(struct km_binary *binary, struct km_extent range, enum km_fatbins setting);

/* The options with which an entry's PTX is to be compiled, or "". */
void km_read_ptxas_options(int file, uint64_t entry_start, char *options, size_t capacity);
