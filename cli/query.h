/* From options to a query. Its memory belongs to the arena. */
#pragma once

#include "cli/options.h"

/* Checks all that can be checked before any long work. */
bool query_from_options(const struct options *options, enum km_device_use use,
                        struct km_arena *arena, struct km_query *query, struct km_error *error);

/* Gives a query without devices the GPUs present or, without any, these. `common` ends with NULL.
 */
bool query_default_devices(const char *const *common, struct km_arena *arena,
                           struct km_query *query, struct km_error *error);

/* As km_device_load(), with what to type about a name that is unknown. */
bool load_device(const char *name, struct km_device *device, struct km_error *error);

/* The GPUs present, identified. Fails at once where there is no driver. The caller frees. */
bool present_gpus(struct km_device **gpus, size_t *count, struct km_error *error);
