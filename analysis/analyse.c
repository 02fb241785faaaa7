/* The steps from a profile and a query to results. */
#include "analysis/analyse.h"

#include "analysis/declare.h"
#include "analysis/devices.h"
#include "analysis/labels.h"
#include "analysis/launches/plan.h"
#include "analysis/launches/traits.h"
#include "analysis/operators.h"
#include "analysis/rename.h"
#include "analysis/results.h"
#include "analysis/select.h"

static void divide(struct km_analysis *analysis, const struct km_query *query)
{
    const struct km_profile *profile = analysis->profile;
    for (int i = 0; i < (int)profile->source_count; i++) {
        if (!i || profile->sources[i].query != profile->sources[i - 1].query)
            *KM_APPEND(analysis->parts, analysis->part_count) =
                (struct km_part){km_query_over(query, profile->sources[i].query), i};
        analysis->parts[analysis->part_count - 1].end_source = i + 1;
    }
    if (!analysis->part_count)
        KM_APPEND(analysis->parts, analysis->part_count)->query = *query;
}

static bool add_kernels(struct km_analysis *analysis, const struct km_query *query,
                        struct km_error *error)
{
    const struct km_profile *profile = analysis->profile;
    struct km_selected selected;
    if (!km_select(analysis, &selected, error))
        return false;
    if (km_query_checks_launches(query))
        return km_plan_launches(analysis, &selected, error);
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (selected.kernels[i])
            km_analysis_add_kernel(analysis, &profile->kernels[i]);
    return true;
}

bool km_analyse(const struct km_profile *profile, const struct km_query *query,
                struct km_analysis *analysis, struct km_error *error)
{
    *analysis = (struct km_analysis){profile, *query};
    divide(analysis, query);
    if (!km_match_devices(analysis, query, error) || !add_kernels(analysis, query, error) ||
        !km_declare(analysis, query, error))
        return false;
    km_model_results(analysis);
    km_model_operators(analysis);
    km_label_results(analysis);
    km_rename_results(analysis, query);
    for (size_t i = 0; i < analysis->count; i++)
        analysis->results[i].traits = km_traits_of(analysis, &analysis->results[i]);
    return true;
}
