#pragma once

#include "formats/binary/contents.h"
#include "model/profile/ptx.h"

/* Parses the images that were found, adds their kernels to the profile, and frees them. */
void km_read_images(struct km_binary *binary, struct km_profile *profile);

struct km_ptx_text {
    char *text; /* the caller frees it */
    char options[1024];
};

bool km_read_ptx(const struct km_ptx *ptx, struct km_ptx_text *text, struct km_error *error);
