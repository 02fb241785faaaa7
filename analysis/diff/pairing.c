/* Sources spell one kernel in different ways, and a change may alter its launch. So kernels are
 * paired by ever looser likenesses. */
#include "analysis/diff/pairing.h"

#include <stdlib.h>
#include <string.h>

#include "model/operators/work.h"
#include "model/profile/names.h"

enum likeness {
    SAME_NAME_AND_SHAPE,
    SAME_SHORT_NAME_AND_SHAPE,
    SAME_BASE_NAME_AND_SHAPE,
    SAME_NAME,
    SAME_BASE_NAME,
    SAME_PARAMETERS, /* of compiled code that may have been renamed */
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
    if (likeness == SAME_PARAMETERS) {
        const struct km_substring base = km_base_name(kernel->facts->name);
        name = (struct km_substring){base.text + base.length, strlen(base.text + base.length)};
    }
    const struct km_code *code = kernel->facts->code;
    const char *variant = code && code->variant && likeness < SAME_BASE_NAME ? code->variant : "";
    if (kernel->op && kernel->op->name && likeness != SAME_NAME_AND_SHAPE)
        name = (struct km_substring){kernel->op->name, strlen(kernel->op->name)};
    const bool shaped = likeness < SAME_NAME;
    /* Compiled code is a different kernel on each architecture. */
    const double key[] = {(double)km_index_add(keys, name.text, name.length),
                          (double)km_index_add(keys, variant, strlen(variant)),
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

/* Half of the shorter name is still there, at its start or its end. */
static bool is_renamed(const struct km_result *base, const struct km_result *new)
{
    const struct km_substring a = km_base_name(base->facts->name);
    const struct km_substring b = km_base_name(new->facts->name);
    const size_t half = ((a.length < b.length ? a.length : b.length) + 1) / 2;
    return base->facts->code && new->facts->code &&
           (memcmp(a.text, b.text, half) == 0 ||
            memcmp(a.text + a.length - half, b.text + b.length - half, half) == 0);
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
    if (likeness == SAME_PARAMETERS &&
        (alike[BASE].count > 1 || !is_renamed(sides[BASE].view->groups[*alike[BASE].indexes].kernel,
                                              sides[NEW].view->groups[*alike[NEW].indexes].kernel)))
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
        km_alloc(3 * (sides[BASE].view->count + sides[NEW].view->count), sizeof *buckets);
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

static bool has_key(struct km_index *keys, const struct km_result *kernel, int capability, bool add)
{
    const size_t key[] = {km_index_add(keys, kernel->facts->name, strlen(kernel->facts->name)),
                          (size_t)capability};
    return (add ? km_index_add(keys, key, sizeof key) : km_index_find(keys, key, sizeof key)) !=
           KM_NOT_FOUND;
}

static void find_lost_architectures(const struct km_view *new, struct km_pair *pairs, size_t count)
{
    enum { ANY = 0 };
    struct km_index keys = {0};
    for (size_t i = 0; i < new->count; i++) {
        const struct km_result *kernel = new->groups[i].kernel;
        if (kernel->facts->code && has_key(&keys, kernel, ANY, true))
            has_key(&keys, kernel, kernel->gpu->compute_capability, true);
    }
    for (struct km_pair *pair = pairs; keys.count && pair < pairs + count; pair++)
        pair->lost_architecture =
            !pair->new && pair->base->facts->code &&
            pair->base->facts->code->architecture &&has_key(&keys, pair->base, ANY, false) &&
            !has_key(&keys, pair->base, pair->base->gpu->compute_capability, false);
    km_index_free(&keys);
}

static bool are_for_one_architecture(const struct km_result *base, const struct km_result *new)
{
    return !base->facts->code || !new->facts->code ||
           base->gpu->compute_capability == new->gpu->compute_capability;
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
    if (base->count == 1 && new->count == 1 &&
        are_for_one_architecture(base->groups->kernel, new->groups->kernel))
        pairs[0] = (struct km_pair){take(&sides[BASE], 0), take(&sides[NEW], 0)};
    *count = 0;
    for (size_t i = 0; i < new->count; i++)
        if (pairs[i].new || !sides[NEW].taken[i])
            pairs[(*count)++] =
                pairs[i].new ? pairs[i] : (struct km_pair){NULL, new->groups[i].kernel};
    for (size_t i = 0; i < base->count; i++)
        if (!sides[BASE].taken[i])
            pairs[(*count)++] = (struct km_pair){base->groups[i].kernel, NULL};
    find_lost_architectures(new, pairs, *count);
    free(sides[BASE].taken);
    free(sides[NEW].taken);
    return pairs;
}
