#include "analysis/declare.h"

#include <stdlib.h>
#include <string.h>

#include "model/profile/names.h"
#include "support/pattern.h"

static bool is_named(const struct km_kernel *kernel, const char *name)
{
    char short_name[KM_SHORT_NAME_BYTES];
    km_short_name(kernel->name, short_name);
    return strcmp(kernel->name, name) == 0 || strcmp(short_name, name) == 0 ||
           km_substring_is(km_base_name(kernel->name), name);
}

static bool same_shape(const struct km_kernel *a, const struct km_kernel *b)
{
    return a->name == b->name &&
           memcmp(a->launch.grid, b->launch.grid, sizeof a->launch.grid) == 0 &&
           memcmp(a->launch.block, b->launch.block, sizeof a->launch.block) == 0;
}

/*
 * Counts are of one launch, so of a function's several shapes they go to the largest. Other
 * functions that match get them too: they may be other ways to do the same work.
 */
static void give_counts(struct km_analysis *analysis, struct km_result **matches, size_t count,
                        const struct km_expectation *expected)
{
    struct km_index names = {0};
    const struct km_kernel **largest = km_alloc(count, sizeof *largest);
    bool skipped = false;
    for (size_t i = 0; i < count; i++) {
        const struct km_kernel *kernel = matches[i]->facts;
        const struct km_kernel **best =
            &largest[km_index_add(&names, &kernel->name, sizeof kernel->name)];
        if (!*best ||
            km_launch_threads(&kernel->launch) > km_or_zero(km_launch_threads(&(*best)->launch)))
            *best = kernel;
    }
    for (size_t i = 0; i < count; i++) {
        const struct km_kernel *kernel = matches[i]->facts;
        if (same_shape(kernel, largest[km_index_find(&names, &kernel->name, sizeof kernel->name)]))
            matches[i]->declared = &expected->counts;
        else
            skipped = true;
    }
    if (skipped)
        km_analysis_add_caveat(analysis, "counts_of_largest",
                               "%s has several launch shapes, and the declared counts are taken to "
                               "be those of the largest",
                               expected->name);
    free(largest);
    km_index_free(&names);
}

/* "gemm" means the kernel of that name if there is one, and not also "gemm_tiled". */
static bool expect(struct km_analysis *analysis, const struct km_expectation *expected,
                   struct km_error *error)
{
    struct km_pattern pattern;
    if (!km_pattern_init(&pattern, expected->name, error))
        return false;
    struct km_result **matches = NULL;
    size_t count = 0;
    for (int exact = 1; exact >= 0 && !count; exact--)
        for (size_t i = 0; i < analysis->count; i++) {
            const struct km_kernel *kernel = analysis->results[i].facts;
            if (exact ? is_named(kernel, expected->name)
                      : km_pattern_matches(&pattern, kernel->name))
                *KM_APPEND(matches, count) = &analysis->results[i];
        }
    give_counts(analysis, matches, count, expected);
    free(matches);
    km_pattern_free(&pattern);
    return count || km_refuse(analysis, "no_kernel_to_expect", error, "no kernel is called \"%s\"",
                              expected->name);
}

bool km_declare(struct km_analysis *analysis, const struct km_query *query, struct km_error *error)
{
    for (size_t i = 0; i < analysis->count; i++)
        analysis->results[i].declared = analysis->results[i].facts->noted;
    for (size_t i = 0; i < query->expectation_count; i++)
        if (!expect(analysis, &query->expectations[i], error))
            return false;
    return true;
}
