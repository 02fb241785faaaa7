#pragma once

#include "formats/binary/contents.h"

/* Parses the images that were found, adds their kernels to the profile, and frees them. */
void km_read_images(struct km_binary *binary, struct km_profile *profile);
