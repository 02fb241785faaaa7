#include "analysis/launches/order.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/launches/gate.h"
#include "analysis/launches/traits.h"
#include "support/sort.h"

bool km_launch_fails(const struct km_result *kernel, double least)
{
    return km_cannot_launch(kernel) || (least > 0 && km_gate_of(kernel, least) != KM_GATE_PASSES);
}

static double spilled(const struct km_code *code)
{
    if (!code)
        return -1;
    return code->spill_bytes == KM_UNKNOWN ? code->stack_bytes : code->spill_bytes;
}

/* The highest goes first. */
static double weight(const struct km_result *kernel, enum km_launch_order order)
{
    const struct km_kernel *facts = kernel->facts;
    const double unknown = -1e-6; /* just after those that cannot launch */
    const double weights[KM_AS_READ + 1] = {
        [KM_WORST_FIRST] = km_either(-kernel->theoretical.value, unknown),
        [KM_MOST_REGISTERS] = facts->launch.registers,
        [KM_MOST_SHARED] = km_either(km_launch_shared(&facts->launch), -1),
        [KM_MOST_SPILLS] = spilled(facts->code)};
    return weights[order];
}

static int compare(const void *a, const void *b, void *context)
{
    const enum km_launch_order order = *(const enum km_launch_order *)context;
    const struct km_result *ours = ((const struct km_group *)a)->kernel;
    const struct km_result *theirs = ((const struct km_group *)b)->kernel;
    double lead = order == KM_BY_LABEL ? strverscmp(ours->label, theirs->label)
                                       : weight(theirs, order) - weight(ours, order);
    if (lead == 0 && order == KM_WORST_FIRST)
        lead = spilled(theirs->facts->code) - spilled(ours->facts->code);
    lead = lead != 0 ? lead : (double)ours->index - (double)theirs->index;
    return KM_ORDER(lead, 0);
}

/* Rows of kernels with no code say little, so past a few for each GPU they go last. */
static void hold_back_repeats(struct km_view *view)
{
    enum { FEW = 2 };
    size_t *seen = km_alloc(view->analysis->device_count, sizeof *seen);
    struct km_group *held = km_alloc(view->count, sizeof *held);
    size_t kept = 0;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        if (km_has_trait(kernel, KM_TRAIT_NO_CODE) && seen[kernel->facts->device]++ >= FEW)
            held[i - kept] = view->groups[i];
        else
            view->groups[kept++] = view->groups[i];
    }
    if (kept < view->count)
        memcpy(view->groups + kept, held, (view->count - kept) * sizeof *held);
    free(held);
    free(seen);
}

struct km_view km_order_launches(const struct km_view *view, enum km_launch_order order,
                                 bool only_failures, double least)
{
    struct km_view ordered = *view;
    if (!only_failures && (order == KM_USUAL_ORDER || order == KM_AS_READ))
        return ordered;
    ordered.groups = km_arena_alloc(&view->analysis->arena, view->count, sizeof *view->groups);
    ordered.count = 0;
    for (size_t i = 0; i < view->count; i++)
        if (!only_failures || km_launch_fails(view->groups[i].kernel, least))
            ordered.groups[ordered.count++] = view->groups[i];
    if (order != KM_USUAL_ORDER && order != KM_AS_READ)
        qsort_r(ordered.groups, ordered.count, sizeof *ordered.groups, compare, &order);
    if (order == KM_WORST_FIRST)
        hold_back_repeats(&ordered);
    return ordered;
}
