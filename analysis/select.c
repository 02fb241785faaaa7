#include "analysis/select.h"

#include <limits.h>
#include <stdlib.h>

#include "model/profile/names.h"

bool filter_init(struct filter *filter, const struct input_options *options, struct km_error *error)
{
    *filter = (struct filter){0};
    for (size_t i = 0; i < options->kernels.count; i++)
        if (!km_pattern_init(KM_APPEND(filter->kernels, filter->kernel_count),
                             options->kernels.items[i], error))
            return km_fail_at(error, "--kernel");
    if (options->process && !km_pattern_init(&filter->process, options->process, error))
        return km_fail_at(error, "--process");
    return !options->range || km_pattern_init(&filter->range, options->range, error) ||
           km_fail_at(error, "--range");
}

void filter_free(struct filter *filter)
{
    for (size_t i = 0; i < filter->kernel_count; i++)
        km_pattern_free(&filter->kernels[i]);
    free(filter->kernels);
    km_pattern_free(&filter->process);
    km_pattern_free(&filter->range);
}

/* The short name is tried too, since it is the one that users copy from a table. */
static bool name_matches(const struct filter *filter, const char *name, const char *mangled)
{
    char short_name[KM_SHORT_NAME_BYTES] = "";
    if (filter->kernel_count)
        km_short_name(name, short_name);
    for (size_t i = 0; i < filter->kernel_count; i++) {
        const struct km_pattern *pattern = &filter->kernels[i];
        if (km_pattern_matches(pattern, name) || km_pattern_matches(pattern, short_name) ||
            km_pattern_matches(pattern, mangled))
            return true;
    }
    return !filter->kernel_count;
}

static bool process_matches(const struct km_pattern *pattern, const struct km_kernel *kernel)
{
    int rank;
    struct km_error not_a_rank;
    if (kernel->rank != KM_UNKNOWN && km_parse_int(pattern->text, 0, INT_MAX, &rank, &not_a_rank))
        return kernel->rank == rank;
    return km_pattern_matches(pattern, kernel->process);
}

static bool kernel_matches(const struct km_kernel *kernel, const void *context)
{
    const struct filter *filter = context;
    return name_matches(filter, kernel->name, kernel->mangled) &&
           (!filter->process.text || process_matches(&filter->process, kernel)) &&
           (!filter->range.text || km_pattern_matches(&filter->range, kernel->range));
}

bool has_kernel(const struct km_profile *profile, kernel_test *test, const void *context)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (test(&profile->kernels[i], context))
            return true;
    return false;
}

void keep_kernels(struct km_profile *profile, kernel_test *keep, const void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        if (keep(&profile->kernels[i], context))
            profile->kernels[kept++] = profile->kernels[i];
        else
            km_kernel_free(&profile->kernels[i]);
    }
    profile->kernel_count = kept;
}

/* Returns how many named functions are left. */
static size_t keep_functions(const struct filter *filter, struct km_profile *profile)
{
    size_t kept = 0;
    size_t named = 0;
    for (size_t i = 0; i < profile->function_count; i++) {
        const char *mangled = profile->functions[i].mangled;
        if (mangled && !name_matches(filter, km_profile_demangle(profile, mangled), mangled))
            continue;
        profile->functions[kept++] = profile->functions[i];
        named += mangled != NULL;
    }
    profile->function_count = kept;
    return named;
}

bool filter_apply(const struct filter *filter, struct km_profile *profile, struct km_error *error)
{
    const size_t before = profile->kernel_count + profile->function_count;
    if (!before || (!filter->kernel_count && !filter->process.text && !filter->range.text))
        return true;
    if (keep_functions(filter, profile) || has_kernel(profile, kernel_matches, filter)) {
        keep_kernels(profile, kernel_matches, filter);
        return true;
    }
    const char *option = filter->range.text ? "--range" : "--process";
    const struct km_pattern *pattern = filter->range.text ? &filter->range : &filter->process;
    return km_fail(error, "no kernel matches %s %s; leave it out to see them all",
                   filter->kernel_count ? "--kernel" : option,
                   filter->kernel_count ? filter->kernels->text : pattern->text);
}
