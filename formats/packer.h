/* Writing gzip and zstd. */
#pragma once

#include <stdio.h>

/* ".gz" or ".zst" if the name ends so, else "". */
const char *km_packed_ending(const char *path);

/* A stream that packs into `stream`, where any failure shows. NULL for the ending "". */
FILE *km_packer_open(FILE *stream, const char *ending);
