#include "collector/cuda/spread.h"

#include <stdlib.h>

/* The order of the groups. Whether there is tensor work is known before it is counted. */
enum stage { CORE, PATCHED, TENSOR, FURTHER, STAGES };

static enum stage stage_of(const struct km_schedule *whole, size_t metric)
{
    const enum km_role role = whole->roles[metric];
    if (role == KM_ROLE_PATCHED || role == KM_ROLE_TENSOR)
        return role == KM_ROLE_PATCHED ? PATCHED : TENSOR;
    for (size_t later = metric; later < whole->count; later++)
        if (whole->roles[later] != KM_ROLE_OTHER && whole->roles[later] != KM_ROLE_PATCHED)
            return CORE;
    return FURTHER;
}

static void add(struct km_schedule *group, const struct km_schedule *whole, size_t metric)
{
    group->roles[group->count] = whole->roles[metric];
    group->names[group->count++] = whole->names[metric];
}

static bool is_one_pass(const struct km_spread *spread, struct km_schedule *group)
{
    struct km_error ignored;
    return km_schedule_configure(spread->chip, group, &ignored) && group->passes == 1;
}

/* Adds the longest run of `metrics` that fits, by bisection, and returns its length. */
static size_t fill(const struct km_spread *spread, struct km_schedule *group, const size_t *metrics,
                   size_t count)
{
    const size_t base = group->count;
    size_t fits = 0;
    for (size_t i = 0; i < count; i++)
        add(group, spread->whole, metrics[i]);
    for (size_t most = count, tried = count; fits < most; tried = (fits + most + 1) / 2) {
        group->count = base + tried;
        if (is_one_pass(spread, group))
            fits = tried;
        else
            most = tried - 1;
    }
    group->count = base + fits;
    return fits == count || (fits > 0 && is_one_pass(spread, group)) ? fits : 0;
}

/* Returns how many of the metrics it took. */
static size_t add_group(struct km_spread *spread, enum km_role role, bool checked,
                        const size_t *metrics, size_t count)
{
    const struct km_schedule *whole = spread->whole;
    struct km_schedule group = {.names = km_alloc(whole->count, sizeof *group.names),
                                .roles = km_alloc(whole->count, sizeof *group.roles)};
    for (size_t i = 0; i < whole->count && checked; i++)
        if (km_role_is_check(whole->roles[i]))
            add(&group, whole, i);
    const size_t taken = fill(spread, &group, metrics, count);
    if (taken)
        *KM_APPEND(spread->groups, spread->count) = (struct km_group){group, role};
    else
        km_schedule_free(&group);
    return taken;
}

static void add_stage(struct km_spread *spread, enum stage stage)
{
    static const enum km_role roles[STAGES] = {
        [PATCHED] = KM_ROLE_PATCHED, [TENSOR] = KM_ROLE_TENSOR};
    const struct km_schedule *whole = spread->whole;
    size_t *metrics = km_alloc(whole->count, sizeof *metrics);
    size_t count = 0;
    for (size_t i = 0; i < whole->count; i++)
        if (stage_of(whole, i) == stage && !km_role_is_check(whole->roles[i]))
            metrics[count++] = i;
    for (size_t done = 0; done < count;) {
        size_t taken = stage == PATCHED
                           ? 0
                           : add_group(spread, roles[stage], true, metrics + done, count - done);
        if (!taken)
            taken = add_group(spread, roles[stage], false, metrics + done, count - done);
        spread->partial |= !taken;
        done += taken ? taken : 1;
    }
    free(metrics);
}

const struct km_schedule *km_spread_group(struct km_spread *spread, size_t group)
{
    if (!spread->groups)
        for (enum stage stage = 0; stage < STAGES; stage++)
            add_stage(spread, stage);
    return group < spread->count ? &spread->groups[group].schedule : NULL;
}

enum km_role km_spread_role(const struct km_spread *spread, size_t group)
{
    return spread->groups[group].role;
}

void km_spread_free(struct km_spread *spread)
{
    for (size_t i = 0; i < spread->count; i++)
        km_schedule_free(&spread->groups[i].schedule);
    free(spread->groups);
}
