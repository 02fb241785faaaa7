#pragma once

#include "formats/binary/contents.h"

/* Whether a file with these first bytes may hold CUDA code. */
bool km_is_binary(const char *head, size_t size);

/* Lists the images of an ELF file, an archive or a fat binary. */
void km_find_images(struct km_binary *binary);
