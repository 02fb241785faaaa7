#pragma once

#include <gelf.h>

#include "formats/binary/contents.h"

/* What a cubin's header says of all its code. False if it is no cubin of a known layout. */
bool km_cubin_code(const GElf_Ehdr *header, struct km_code *code);

/* Appends the kernels of a cubin, with names that point into its bytes. */
bool km_parse_cubin(char *bytes, size_t size, struct km_functions *functions);
