#include "cli/grouping.h"

#include "analysis/operators.h"

bool grouping_check(struct session *session, const struct km_profile *profile)
{
    return session->options->grouping.value != KM_BY_OPERATOR || profile->operators.count ||
           km_fail(
               &session->error,
               "%s has no operators that launched kernels; leave out --group, or record it with "
               "torch.profiler.profile(record_shapes=True)",
               profile->sources->file);
}

enum km_grouping grouping_for(const struct session *session, bool people)
{
    const struct options *options = session->options;
    const struct report_options *report = &options->report;
    if (options->grouping.given)
        return (enum km_grouping)options->grouping.value;
    const bool about_kernels = report->launches || report->details || report->explain;
    return people && !about_kernels && km_prefers_operators(&session->analysis) ? KM_BY_OPERATOR
                                                                                : KM_BY_SHAPE;
}
