#include "analysis/findings/findings.h"

#include "analysis/findings/rules.h"

/* All that the profile recorded, one thing after another. */
static double run_seconds(const struct km_profile *profile)
{
    double seconds = 0;
    for (const struct km_kernel *kernel = profile->kernels;
         kernel < profile->kernels + profile->kernel_count; kernel++) {
        seconds += kernel->summary.total;
        for (size_t i = 0; i < kernel->duration_count; i++)
            seconds += kernel->durations_ns[i] / 1e9;
    }
    for (int direction = 0; direction < KM_DIRECTIONS; direction++)
        seconds += km_or_zero(profile->transfers[direction].seconds);
    return seconds;
}

struct km_findings km_findings_of(const struct km_view *view)
{
    const struct km_analysis *analysis = view->analysis;
    struct km_findings findings = {.run_seconds = run_seconds(analysis->profile)};
    /* Whoever picks some kernels wants to hear of them, however little of the run they are. */
    const bool picked = analysis->count < analysis->profile->kernel_count;
    const double seconds = picked ? view->seconds : findings.run_seconds;
    for (size_t i = 0; i < view->count; i++)
        if (!(view->groups[i].kernel->seconds.total < KM_LEAST_SAVING * seconds))
            km_find_in_kernel(&findings, view->groups[i].kernel, seconds);
    km_findings_rank(&findings, seconds);
    return findings;
}
