#pragma once

#include "formats/binary/contents.h"

/* Appends the kernels of a cubin, with names that point into its bytes. */
bool km_parse_cubin(char *bytes, size_t size, struct km_functions *functions);
