/* What kmodel-cuda can be asked. Each answers with lines for kmodel; see run/fields.h. */
#pragma once

#include <stdio.h>

#include "collector/run/known.h"
#include "support/error.h"

/* Describes the GPUs. */
bool km_query(FILE *answer, struct km_error *error);

/* Describes the driver, the GPUs and the CUPTI to use. `cupti` is the one wanted, or NULL. */
void km_describe(const char *cupti, FILE *answer);

/* Of the metrics that the user named in a plan, names those that a chip lacks. */
bool km_name_unknown_metrics(FILE *question, const char *chip, int capability, FILE *answer,
                             struct km_error *error);

/* Does the work of the self-check, plainly or in a graph. */
enum km_known_status km_run_known(bool graph, struct km_error *error);

/* Times the kernels in the file `kernels` on one GPU. */
bool km_calibrate(int index, const char *kernels, FILE *answer, struct km_error *error);
