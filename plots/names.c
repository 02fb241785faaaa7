#include "plots/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/device.h"
#include "support/text.h"
#include "support/units.h"

static int longest_first(const void *a, const void *b)
{
    return km_longest_first(*(const struct km_result *const *)a,
                            *(const struct km_result *const *)b);
}

const struct km_result **km_chart_ranking(struct km_sheet *sheet, const struct km_view *view)
{
    const struct km_result **kernels = km_arena_alloc(&sheet->arena, view->count, sizeof *kernels);
    for (size_t i = 0; i < view->count; i++)
        kernels[i] = view->groups[i].kernel;
    qsort(kernels, view->count, sizeof *kernels, longest_first);
    return kernels;
}

enum trait { DEVICE, GRID, BLOCK, SHARED, RANGE, RANK, TRAITS };

struct phrase {
    char text[160];
};

static struct phrase shape(const char *word, const int size[3])
{
    struct phrase phrase = {""};

    const int dimensions = 1 + (size[1] > 1 || size[2] > 1) + (size[2] > 1);
    for (int i = 0; i < dimensions && size[0]; i++) {
        const size_t used = strlen(phrase.text);
        snprintf(phrase.text + used, sizeof phrase.text - used, "%s%d", i ? "\u00d7" : word,
                 size[i]);
    }
    return phrase;
}

static struct phrase phrase_of(const struct km_analysis *analysis, const struct km_result *kernel,
                               enum trait trait)
{
    const struct km_launch *launch = &kernel->facts->launch;
    struct phrase phrase = {""};
    if (trait == GRID)
        phrase = shape("grid ", launch->grid);
    else if (trait == BLOCK)
        phrase = shape("block ", launch->block);
    else if (trait == DEVICE && analysis)
        km_text_copy(phrase.text, sizeof phrase.text, km_device_title(kernel->gpu));
    else if (trait == SHARED && launch->dynamic_shared >= 0)
        snprintf(phrase.text, sizeof phrase.text, "%s dynamic",
                 km_show(launch->dynamic_shared, KM_UNIT_CAPACITY).text);
    else if (trait == RANGE && kernel->facts->range)
        km_text_copy(phrase.text, sizeof phrase.text, kernel->facts->range);
    else if (trait == RANK && kernel->facts->rank >= 0)
        snprintf(phrase.text, sizeof phrase.text, "rank %d", kernel->facts->rank);
    return phrase;
}

/* The first trait in which two kernels differ, or TRAITS. */
static enum trait difference(const struct km_analysis *analysis, const struct km_result *a,
                             const struct km_result *b)
{
    enum trait trait = DEVICE;
    while (trait < TRAITS &&
           strcmp(phrase_of(analysis, a, trait).text, phrase_of(analysis, b, trait).text) == 0)
        trait++;
    return trait;
}

const char *km_chart_name(struct km_sheet *sheet, const struct km_analysis *analysis,
                          const struct km_result *const *kernels, size_t count, size_t index)
{
    const struct km_result *kernel = kernels[index];
    unsigned traits = 0;
    for (size_t i = 0; i < count; i++)
        if (i != index && km_text_equal(kernels[i]->label, kernel->label) &&
            (analysis || kernels[i]->facts->device == kernel->facts->device))
            traits |= 1U << difference(analysis, kernel, kernels[i]);
    const char *name = traits && km_chart_is_hypothetical(kernel) ? "" : kernel->label;
    for (enum trait trait = DEVICE; trait < TRAITS; trait++) {
        const struct phrase phrase = phrase_of(analysis, kernel, trait);
        if (traits & 1U << trait && *phrase.text)
            name = km_sheet_text(sheet, "%s%s%s", name, *name ? ", " : "", phrase.text);
    }
    return *name ? name : kernel->label;
}

bool km_chart_is_hypothetical(const struct km_result *kernel)
{
    return !kernel->facts->launches && !kernel->facts->code;
}

const char *km_chart_share(struct km_sheet *sheet, double share)
{
    if (!(share >= 0.0005))
        return share > 0 ? "<0.1%" : "";
    return km_sheet_text(sheet, "%.1f%%", 100 * share);
}
