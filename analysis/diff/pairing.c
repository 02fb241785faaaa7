/* Sources spell one kernel in different ways, and a change may alter its launch. So kernels are
 * paired by ever looser likenesses. */
#include <stdlib.h>
#include <string.h>

#include "analysis/diff/change.h"
#include "model/profile/names.h"

enum likeness {
    SAME_NAME_AND_SHAPE,
    SAME_SHORT_NAME_AND_SHAPE,
    SAME_BASE_NAME_AND_SHAPE,
    SAME_NAME,
    SAME_BASE_NAME,
    LIKENESSES
};

enum { BASE, NEW };

/* One side's kernels that are alike. */
struct members {
    size_t *indexes;
    size_t count;
};

struct side {
    const struct km_view *view;
    bool *taken;
};

static size_t number_of(struct km_index *keys, const struct km_view *view, size_t index,
                        enum likeness likeness)
{
    const struct km_result *kernel = view->groups[index].kernel;
    char short_name[KM_SHORT_NAME_BYTES];
    struct km_substring name = {kernel->facts->name, strlen(kernel->facts->name)};
    if (likeness == SAME_BASE_NAME_AND_SHAPE || likeness == SAME_BASE_NAME)
        name = km_base_name(kernel->facts->name);
    if (likeness == SAME_SHORT_NAME_AND_SHAPE) {
        km_short_name(kernel->facts->name, short_name);
        name = (struct km_substring){short_name, strlen(short_name)};
    }
    const bool shaped = likeness < SAME_NAME;
    /* Compiled code is a different kernel on each architecture. */
    const double key[] = {(double)km_index_add(keys, name.text, name.length),
                          shaped ? fmax(km_volume(kernel->facts->launch.grid), 0) : 0,
                          shaped ? fmax(km_volume(kernel->facts->launch.block), 0) : 0,
                          kernel->roofline ? 0 : kernel->gpu->compute_capability};
    return km_index_add(keys, key, sizeof key);
}

static const struct km_result *take(struct side *side, size_t index)
{
    side->taken[index] = true;
    return side->view->groups[index].kernel;
}

static const struct km_result *take_all(struct side *side, const struct members *members)
{
    const struct km_result **kernels = km_alloc(members->count, sizeof *kernels);
    for (size_t i = 0; i < members->count; i++)
        kernels[i] = take(side, members->indexes[i]);
    const struct km_result *merged =
        km_kernels_merge(side->view->analysis, kernels, members->count);
    free(kernels);
    return merged;
}

/*
 * They pair off in order of time, if the likeness is exact or both sides have as many. At the last,
 * the launches of a function whose shapes all changed are compared as a whole.
 */
static void pair_off(struct side sides[2], const struct members alike[2], enum likeness likeness,
                     struct km_pair *pairs)
{
    if (!alike[BASE].count || !alike[NEW].count)
        return;
    if (likeness == SAME_NAME_AND_SHAPE || alike[BASE].count == alike[NEW].count) {
        for (size_t i = 0; i < alike[BASE].count && i < alike[NEW].count; i++)
            pairs[alike[NEW].indexes[i]] =
                (struct km_pair){take(&sides[BASE], alike[BASE].indexes[i]),
                                 take(&sides[NEW], alike[NEW].indexes[i])};
    } else if (likeness == SAME_NAME &&
               sides[NEW].view->groups[*alike[NEW].indexes].kernel->facts->launches) {
        pairs[*alike[NEW].indexes] = (struct km_pair){take_all(&sides[BASE], &alike[BASE]),
                                                      take_all(&sides[NEW], &alike[NEW])};
    }
}

static void pair_alike(struct side sides[2], enum likeness likeness, struct km_pair *pairs)
{
    struct km_index keys = {0};
    struct members(*buckets)[2] =
        km_alloc(2 * (sides[BASE].view->count + sides[NEW].view->count), sizeof *buckets);
    for (int s = BASE; s <= NEW; s++)
        for (size_t i = 0; i < sides[s].view->count; i++)
            if (!sides[s].taken[i]) {
                struct members *members = &buckets[number_of(&keys, sides[s].view, i, likeness)][s];
                *KM_APPEND(members->indexes, members->count) = i;
            }
    for (size_t i = 0; i < keys.count; i++) {
        pair_off(sides, buckets[i], likeness, pairs);
        free(buckets[i][BASE].indexes);
        free(buckets[i][NEW].indexes);
    }
    free(buckets);
    km_index_free(&keys);
}

struct km_pair *km_pair_kernels(const struct km_view *base, const struct km_view *new,
                                size_t *count)
{
    struct side sides[] = {{base, km_alloc(base->count, sizeof(bool))},
                           {new, km_alloc(new->count, sizeof(bool))}};
    struct km_pair *pairs =
        km_alloc(base->count + new->count, sizeof *pairs); /* by new kernel, at first */
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
        pair_alike(sides, likeness, pairs);
    /* Two files of one kernel each are a before and an after, whatever the names. */
    if (base->count == 1 && new->count == 1)
        pairs[0] = (struct km_pair){take(&sides[BASE], 0), take(&sides[NEW], 0)};
    *count = 0;
    for (size_t i = 0; i < new->count; i++)
        if (pairs[i].new || !sides[NEW].taken[i])
            pairs[(*count)++] =
                pairs[i].new ? pairs[i] : (struct km_pair){NULL, new->groups[i].kernel};
    for (size_t i = 0; i < base->count; i++)
        if (!sides[BASE].taken[i])
            pairs[(*count)++] = (struct km_pair){base->groups[i].kernel, NULL};
    free(sides[BASE].taken);
    free(sides[NEW].taken);
    return pairs;
}
