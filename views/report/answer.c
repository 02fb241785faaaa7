#include "views/report/answer.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/results.h"
#include "model/operators/work.h"
#include "model/roofline/roofline.h"
#include "support/index.h"
#include "support/text.h"
#include "views/caveats.h"
#include "views/describe.h"
#include "views/report/findings.h"
#include "views/report/summary.h"
#include "views/timeline.h"

enum { FIRST_ROWS = 10, MOST_NAMED = 3 };

/* A smaller kernel is not named. */
#define WORTH_NAMING 0.1

/* ", bound by DRAM at 88% of its peak" */
static const char *describe_limit(struct document *document, const struct km_roofline *roofline)
{
    if (!roofline || !roofline->bound || roofline->spoken_for < 0.5)
        return "";
    if (roofline->bound == KM_BOUND_LATENCY)
        return ", waiting on latency";
    if (roofline->bound == KM_BOUND_LAUNCH)
        return roofline->work.seconds < KM_TINY_SECONDS
                   ? ", in launches too short to keep the GPU busy"
                   : ", with fewer blocks than SMs";
    const bool by_dram = roofline->bound == KM_BOUND_DRAM;
    const double share = by_dram ? km_level_share(roofline, KM_DRAM) : roofline->utilisation.value;
    return document_text(document, ", bound by %s at %s of peak",
                         by_dram ? "DRAM" : roofline->busiest.title, KM_PERCENT(share));
}

/* The longest kernel that comes after `before`, which is NULL for the first. */
static const struct km_result *next_longest(const struct km_view *view,
                                            const struct km_result *before)
{
    const struct km_result *best = NULL;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        if ((!before || km_longest_first(before, kernel) < 0) &&
            (!best || km_longest_first(kernel, best) < 0))
            best = kernel;
    }
    return best;
}

static const char *function_of(const struct km_result *kernel)
{
    return kernel->op && kernel->op->name ? kernel->op->name : kernel->label;
}

/* Where no launch shape stands out, a function or an operator may, over all its shapes. */
static void say_longest_function(struct document *document, const struct km_view *view)
{
    struct function {
        const struct km_result *kernel;
        double seconds;
        size_t shapes;
    } *functions = km_alloc(view->count, sizeof *functions);
    struct km_index labels = {0};
    const struct function *longest = functions;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        const char *name = function_of(kernel);
        struct function *function = &functions[km_index_add(&labels, name, strlen(name))];
        *function = (struct function){kernel, function->seconds + km_or_zero(kernel->seconds.total),
                                      function->shapes + 1};
        longest = function->seconds > longest->seconds ? function : longest;
    }
    document_record(document, LIST_VERDICTS, "time_spent", NULL,
                    "The time is spread out. The most, %s, is in %s, with %zu %s shape%s.",
                    KM_PERCENT(longest->seconds / view->seconds), function_of(longest->kernel),
                    longest->shapes, view->of_operators ? "input" : "launch",
                    km_plural((double)longest->shapes))
        ->kind = BLOCK_DETAIL;
    km_index_free(&labels);
    free(functions);
}

void say_longest(struct document *document, const struct km_view *view)
{
    const bool picked = view->analysis->count < view->analysis->profile->kernel_count;
    const struct km_result *kernel = NULL;
    for (int i = 0; i < MOST_NAMED && (kernel = next_longest(view, kernel)); i++) {
        const double share = km_view_share(view, kernel->seconds.total);
        if (!i && share < WORTH_NAMING)
            say_longest_function(document, view);
        if (!(share >= WORTH_NAMING))
            return;
        document_record(document, LIST_VERDICTS, "time_spent", kernel,
                        "%s of the %s%s time is in %s%s.", KM_PERCENT(share),
                        picked ? "selected " : "", view->of_operators ? "operators'" : "kernels'",
                        describe_kernel(document, view->analysis, kernel),
                        describe_limit(document, kernel->roofline))
            ->kind = BLOCK_DETAIL;
    }
}

void describe_report(struct document *document, const struct km_view *view,
                     const struct km_view *shapes, bool brief)
{
    const size_t asked = document->audience.top;
    say_clocks(document, view);
    add_timeline(document, view);
    say_longest(document, view);
    if (document->audience.people && add_findings(document, shapes))
        document_say(document, BLOCK_HEADING, view->of_operators ? "Operators" : "Kernels");
    document->audience.top = brief && !asked ? FIRST_ROWS : asked;
    add_summary(document, view);
    document->audience.top = asked;
    add_transfers(document, view);
    say_caveats(document, view);
    if (!document->audience.people)
        add_findings(document, shapes);
}
