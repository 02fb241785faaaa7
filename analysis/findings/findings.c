#include "analysis/findings/findings.h"

#include <stdlib.h>

#include "analysis/findings/operators.h"
#include "analysis/findings/rules.h"
#include "analysis/findings/timeline.h"
#include "analysis/operators.h"
#include "analysis/rules/apply.h"

enum { MOST_RUN_PER_BUSY = 20 };

/* The span of each GPU, or without a timeline all that was recorded, one thing after another. */
static double run_seconds(const struct km_profile *profile)
{
    bool *traced = km_alloc(profile->source_count, sizeof *traced);
    double seconds = 0;
    for (size_t i = 0; i < profile->timeline_count; i++) {
        traced[profile->timelines[i].source] = true;
        seconds += profile->timelines[i].span;
    }
    for (const struct km_kernel *kernel = profile->kernels;
         kernel < profile->kernels + profile->kernel_count; kernel++) {
        if (traced[kernel->source])
            continue;
        seconds += kernel->summary.total;
        for (size_t i = 0; i < kernel->duration_count; i++)
            seconds += kernel->durations_ns[i] / 1e9;
    }
    seconds += profile->timeline_count ? 0 : km_profile_transfer_seconds(profile);
    free(traced);
    return seconds;
}

/* A run that is nearly all waiting must not hide every finding about its work. */
static double weighed_seconds(const struct km_profile *profile, double run)
{
    double busy = run;
    for (size_t i = 0; i < profile->timeline_count; i++)
        busy -= profile->timelines[i].idle;
    return fmin(run, MOST_RUN_PER_BUSY * busy);
}

void km_find_about(struct km_findings *findings, const struct km_view *view,
                   const struct km_result *kernel)
{
    km_find_in_kernel(findings, kernel, view->seconds);
    km_find_by_rules(findings, view->analysis, kernel);
}

static void find_by_rules_in_operators(struct km_findings *findings, struct km_analysis *analysis,
                                       double seconds)
{
    size_t count;
    const struct km_result *operators = km_operator_results(analysis, &count);
    for (size_t i = 0; i < count; i++)
        if (operators[i].seconds.total >= KM_LEAST_SAVING * seconds)
            km_find_by_rules(findings, analysis, &operators[i]);
}

struct km_findings km_findings_of(const struct km_view *view)
{
    const struct km_analysis *analysis = view->analysis;
    struct km_findings findings = {.run_seconds = run_seconds(analysis->profile)};
    /* Whoever picks some kernels wants to hear of them, however little of the run they are. */
    findings.picked = analysis->count < analysis->profile->kernel_count;
    const double seconds =
        findings.picked ? view->seconds : weighed_seconds(analysis->profile, findings.run_seconds);
    for (size_t i = 0; i < view->count; i++)
        if (!(view->groups[i].kernel->seconds.total < KM_LEAST_SAVING * seconds) &&
            km_kernel_activity(view->groups[i].kernel->facts->name) == KM_KERNELS)
            km_find_about(&findings, view, view->groups[i].kernel);
    if (!findings.picked)
        km_find_in_timelines(&findings, analysis);
    km_find_in_operators(&findings, view->analysis);
    find_by_rules_in_operators(&findings, view->analysis, seconds);
    km_findings_rank(&findings, seconds);
    findings.run_seconds = km_only_if(!analysis->profile->incomplete, findings.run_seconds);
    return findings;
}
