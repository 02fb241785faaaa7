/* --kernel, --process and --range. */
#pragma once

#include "cli/options.h"
#include "support/pattern.h"

struct filter {
    struct km_pattern *kernels;
    size_t kernel_count;
    struct km_pattern process, range; /* with NULL text when not given */
};

/* Call filter_free() even if this fails. */
bool filter_init(struct filter *filter, const struct input_options *options,
                 struct km_error *error);

/* Drops the kernels and functions that do not match. If none does, it fails and keeps the kernels.
 */
bool filter_apply(const struct filter *filter, struct km_profile *profile, struct km_error *error);

void filter_free(struct filter *filter);

typedef bool kernel_test(const struct km_kernel *kernel, const void *context);

bool has_kernel(const struct km_profile *profile, kernel_test *test, const void *context);

/* Drops the kernels for which `keep` is false. */
void keep_kernels(struct km_profile *profile, kernel_test *keep, const void *context);
