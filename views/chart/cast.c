#include "views/chart/cast.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/rename.h"
#include "analysis/results.h"
#include "model/device.h"
#include "plots/layout.h"
#include "support/sort.h"
#include "support/text.h"
#include "support/units.h"

static int longest_first(const void *a, const void *b)
{
    return km_longest_first(((const struct cast_member *)a)->kernel,
                            ((const struct cast_member *)b)->kernel);
}

static int largest_share_first(const void *a, const void *b)
{
    const double more =
        ((const struct cast_member *)b)->share - ((const struct cast_member *)a)->share;
    return more != 0 ? KM_ORDER(more, 0) : longest_first(a, b);
}

struct cast cast_of(struct km_sheet *sheet, const struct km_view *view, bool by_share)
{
    struct cast cast = {view->analysis,
                        km_arena_alloc(&sheet->arena, view->count, sizeof *cast.members),
                        view->count, .run_count = 1};
    double *totals = km_arena_alloc(&sheet->arena, view->analysis->device_count, sizeof *totals);
    for (size_t i = 0; i < view->count; i++)
        totals[view->groups[i].kernel->facts->device] +=
            km_or_zero(view->groups[i].kernel->seconds.total);
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        cast.members[i] =
            (struct cast_member){kernel, &view->groups[i].kernel,
                                 km_or_zero(kernel->seconds.total / totals[kernel->facts->device])};
    }
    cast.noun = view->of_operators ? "operator" : "kernel";
    cast.several_wholes = cast.count && !cast_gpu(&cast);
    qsort(cast.members, cast.count, sizeof *cast.members,
          by_share ? largest_share_first : longest_first);
    return cast;
}

struct cast cast_take(struct km_sheet *sheet, struct cast *cast,
                      bool (*wanted)(const struct km_result *, const void *context),
                      const void *context)
{
    struct cast taken = *cast;
    taken.members = km_arena_alloc(&sheet->arena, cast->count, sizeof *taken.members);
    const size_t count = cast->count;
    taken.count = cast->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct cast *to = wanted(cast->members[i].kernel, context) ? &taken : cast;
        to->members[to->count++] = cast->members[i];
    }
    return taken;
}

size_t cast_named(const struct cast *cast, int top, int usual)
{
    /* "And two more" would take as much room as their names. */
    const size_t wanted = (size_t)fmin(top ? top : usual, CAST_MOST_NAMES);
    return cast->count <= wanted + (top ? 0 : 2) ? cast->count : wanted;
}

/* Names */

enum trait { GPU, GRID, BLOCK, SHARED, RANGE, RANK, RUN, TRAITS };

static const char *shape(struct km_sheet *sheet, const char *word, const int size[3])
{
    const int dimensions = size[0] ? 1 + (size[1] > 1 || size[2] > 1) + (size[2] > 1) : 0;
    const char *text = "";
    for (int i = 0; i < dimensions; i++)
        text = km_sheet_text(sheet, "%s%s%d", text, i ? "\u00d7" : word, size[i]);
    return text;
}

static void describe_traits(struct km_sheet *sheet, const struct cast *cast,
                            const struct km_result *kernel, const char *phrases[TRAITS])
{
    const struct km_kernel *facts = kernel->facts;
    const int dynamic = facts->launch.dynamic_shared;
    phrases[GPU] =
        is_hypothetical(kernel) ? km_device_title(kernel->gpu) : cast_short_gpu(kernel->gpu);
    phrases[GRID] = shape(sheet, "grid ", facts->launch.grid);
    phrases[BLOCK] = shape(sheet, "block ", facts->launch.block);
    phrases[SHARED] =
        dynamic < 0 ? ""
                    : km_sheet_text(sheet, "%s dynamic", km_show(dynamic, KM_UNIT_CAPACITY).text);
    phrases[RANGE] = facts->range ? facts->range : "";
    phrases[RANK] = facts->rank < 0 ? "" : km_sheet_text(sheet, "rank %d", facts->rank);
    phrases[RUN] = cast->runs ? "" : km_run_name(cast->analysis, facts->source, &sheet->arena);
}

const char **cast_names(struct km_sheet *sheet, const struct cast *cast, size_t count,
                        bool with_gpus)
{
    const char **names = km_arena_alloc(&sheet->arena, count, sizeof *names);
    const char *(*phrases)[TRAITS] = km_arena_alloc(&sheet->arena, count, sizeof *phrases);
    unsigned several_gpus = 0;
    for (size_t i = 0; i < count; i++) {
        describe_traits(sheet, cast, cast->members[i].kernel, phrases[i]);
        several_gpus |= with_gpus && !cast->runs && strcmp(phrases[i][GPU], phrases[0][GPU]) != 0;
    }
    for (size_t i = 0; i < count; i++) {
        const struct km_result *kernel = cast->members[i].kernel;
        unsigned traits = several_gpus << GPU; /* and the first that tells it from each namesake */
        for (size_t j = 0; j < count; j++) {
            if (j == i || !km_text_equal(cast->members[j].kernel->label, kernel->label))
                continue;
            enum trait trait = GPU;
            while (trait < TRAITS && strcmp(phrases[i][trait], phrases[j][trait]) == 0)
                trait++;
            traits |= trait == GPU ? 0 : 1U << trait;
        }
        const char *name = traits && is_hypothetical(kernel) ? "" : kernel->label;
        for (enum trait trait = GPU; trait < TRAITS; trait++)
            if (traits & 1U << trait)
                name = km_sheet_join(sheet, name, ", ", phrases[i][trait]);
        names[i] = *name ? name : kernel->label;
    }
    return names;
}

const char *cast_gpu(const struct cast *cast)
{
    const struct km_device *gpu = cast->count ? cast->members->kernel->gpu : NULL;
    for (size_t i = 0; i < cast->count; i++)
        for (size_t run = 0; run < cast->run_count; run++) {
            const struct km_result *step = cast->members[i].steps[run];
            if (step && !cast_same_gpu(cast, step->gpu, gpu))
                return NULL;
        }
    return gpu ? km_device_title(gpu) : NULL;
}

const char *cast_short_gpu(const struct km_device *gpu)
{
    const char *name = km_device_title(gpu);
    name += km_text_starts(name, "NVIDIA ") ? strlen("NVIDIA ") : 0;
    return name + (km_text_starts(name, "GeForce ") ? strlen("GeForce ") : 0);
}

bool cast_same_gpu(const struct cast *cast, const struct km_device *a, const struct km_device *b)
{
    return a == b || (cast->runs && km_text_equal(km_device_title(a), km_device_title(b)));
}

const char *cast_origin(enum km_origin origin)
{
    if (origin == KM_FROM_SHAPES)
        return "from shapes";
    return origin < KM_DERIVED || origin == KM_PREDICTED ? "" : km_origin_name(origin);
}

const char *cast_sign(struct km_figure figure)
{
    static const char *const signs[] = {"", "\u2265", "\u2264", "~"};
    return signs[figure.side];
}

const char *cast_share_text(struct km_sheet *sheet, double share)
{
    if (!(share >= 0.0005))
        return share > 0 ? "<0.1%" : "";
    return km_sheet_text(sheet, "%.1f%%", 100 * share);
}

const char *cast_share_meaning(const struct cast *cast)
{
    return cast->several_wholes ? "Percentages in the key are shares of the time on each GPU."
                                : "Percentages in the key are shares of the time.";
}

void cast_note_gaps(struct km_sheet *sheet, const struct cast *cast)
{
    if (cast->analysis->profile->incomplete)
        km_layout_note(sheet, "The input is not whole, so this shows only what was recorded.");
}

bool is_hypothetical(const struct km_result *kernel)
{
    return !kernel->facts->launches && !kernel->facts->code;
}
