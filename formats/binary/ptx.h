#pragma once

#include "formats/binary/contents.h"

/* Appends the kernels of a PTX text, which it changes, with names that point into it. */
bool km_parse_ptx(char *text, struct km_functions *functions);
