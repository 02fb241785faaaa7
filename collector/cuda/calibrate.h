#pragma once

#include <stdio.h>

#include "support/error.h"

/* Times the kernels in the file `kernels` on one GPU. */
bool km_calibrate(int index, const char *kernels, FILE *answer, struct km_error *error);
