#pragma once

#include <stdio.h>

#include "support/error.h"

/* Describes the driver, the GPUs and the CUPTI to use. `cupti` is the one wanted, or NULL. */
void km_describe(const char *cupti, FILE *answer);

/* Of the metrics that the user named in a plan, names those that a chip lacks. */
bool km_name_unknown_metrics(FILE *question, const char *chip, int capability, FILE *answer,
                             struct km_error *error);
