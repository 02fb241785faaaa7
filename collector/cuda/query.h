#pragma once

#include <stdio.h>

#include "support/error.h"

/* Describes the GPUs. */
bool km_query(FILE *answer, struct km_error *error);
