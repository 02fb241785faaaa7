#include "analysis/findings/finding.h"

#include <stdlib.h>
#include <string.h>

#include "support/sort.h"
#include "support/text.h"

/* A kernel that nothing is known of ranks as if this much of its time could be saved. */
#define UNKNOWN_GAIN 0.25

const char *km_findings_text(struct km_findings *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = km_text_vformat(&findings->arena, format, arguments);
    va_end(arguments);
    return text;
}

void km_findings_add(struct km_findings *findings, const struct km_finding *finding)
{
    *KM_APPEND(findings->items, findings->count) = *finding;
}

static double at_stake(const struct km_finding *finding)
{
    const double seconds = finding->kernel ? finding->kernel->seconds.total : NAN;
    return km_either(finding->saving.value, UNKNOWN_GAIN * seconds);
}

static int descending(double a, double b)
{
    return KM_ORDER(km_or_zero(b), km_or_zero(a));
}

static int most_at_stake_first(const void *a, const void *b)
{
    const struct km_finding *ours = a;
    const struct km_finding *theirs = b;
    int order = descending(at_stake(ours), at_stake(theirs));
    if (!order)
        order = descending(ours->gain.value, theirs->gain.value);
    if (!order && ours->kernel && theirs->kernel)
        order = descending((double)theirs->kernel->index, (double)ours->kernel->index);
    return order ? order : strcmp(ours->code, theirs->code);
}

void km_findings_rank(struct km_findings *findings, double seconds)
{
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++)
        if (!(at_stake(&findings->items[i]) < KM_LEAST_SAVING * seconds))
            findings->items[kept++] = findings->items[i];
    findings->count = kept;
    if (kept)
        qsort(findings->items, kept, sizeof *findings->items, most_at_stake_first);
}

void km_findings_free(struct km_findings *findings)
{
    free(findings->items);
    km_arena_free(&findings->arena);
    *findings = (struct km_findings){0};
}
