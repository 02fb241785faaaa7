/* Comparing the names of GPUs. */
#pragma once

#include <kmodel.h>

enum { KM_NAME_BYTES = 128 };

/* Whether two names squash to the same. */
bool km_same_name(const char *a, const char *b);

/* Whether `name` is the device's name or one of its aliases. */
bool km_device_answers_to(const struct km_device *device, const char *name);
