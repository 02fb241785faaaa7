#pragma once

#include "formats/printed.h"
#include "model/profile/kernel.h"

/* A metric's value as it was printed. */
struct km_value {
    const struct km_metric_name *name;
    struct km_printed number; /* in base units */
    const char *text;         /* NULL for a number */
};

/* Narrows rounded sizes of shared memory by the other values. False if a size stays inexact. */
bool km_settle_shared(const struct km_value *values, size_t count, int compute_capability,
                      struct km_launch *launch);
