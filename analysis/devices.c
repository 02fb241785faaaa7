#include "analysis/devices.h"

#include "devices/match.h"
#include "model/device.h"

/* A user's file that the input overrules would otherwise seem to be ignored. */
static void note_overruled(struct km_analysis *analysis, const struct km_device *gpu,
                           const struct km_device *asked)
{
    for (const struct km_device_key *key = km_device_keys; key->name; key++) {
        if (key->type != KM_KEY_NUMBER || key->offset == offsetof(struct km_device, memory_bytes))
            continue;
        const double wanted = *(const double *)((const char *)asked + key->offset);
        const double kept = *(const double *)((const char *)gpu + key->offset);
        if (wanted > 0 && fabs(kept - wanted) > 0.01 * wanted)
            km_analysis_add_caveat(
                analysis, "device_overruled",
                "%s is taken to be the input's own GPU, so the input's [%s] %s wins over its %g",
                asked->id, key->section, key->name, wanted / key->scale);
    }
}

static struct km_asked *new_asked(struct km_analysis *analysis, const struct km_query *query)
{
    struct km_asked *asked = km_arena_alloc(&analysis->arena, query->device_count, sizeof *asked);
    for (size_t i = 0; i < query->device_count; i++)
        asked[i] = (struct km_asked){&query->devices[i], KM_UNKNOWN, NULL, KM_UNKNOWN};
    return asked;
}

/* Returns whether the asked device may be the GPU at that index. */
static bool offer(const struct km_analysis *analysis, struct km_asked *asked, int index)
{
    const char *contradiction = km_device_contradiction(&analysis->devices[index], asked->device);
    if (asked->own == KM_UNKNOWN) {
        asked->own = contradiction ? KM_UNKNOWN : index;
        asked->contradiction = contradiction;
    }
    return !contradiction;
}

/* A product or a user's file fills the gaps before the catalogue does; an architecture, after. */
static void adopt(struct km_analysis *analysis, struct km_asked *asked, size_t count, int index,
                  bool architectures)
{
    for (size_t i = 0; i < count; i++) {
        const struct km_device *device = asked[i].device;
        const bool bare = !*device->name && km_capability_parse(device->id);
        if (bare != architectures || !offer(analysis, &asked[i], index))
            continue;
        km_device_adopt(&analysis->devices[index], device);
        if (!km_catalogue_is_builtin(device->id))
            note_overruled(analysis, &analysis->devices[index], device);
    }
}

/* Devices that a file was saved with describe nothing, since its GPUs were saved in full. */
static void place_asked(struct km_analysis *analysis, struct km_part *part, struct km_asked *named)
{
    const struct km_query *query = &part->query;
    part->asked = named ? named : new_asked(analysis, query);
    for (struct km_asked *asked = part->asked; asked < part->asked + query->device_count; asked++) {
        for (int i = 0; !named && i < (int)analysis->profile->device_count; i++)
            offer(analysis, asked, i);
        asked->index = asked->own;
        if (asked->own == KM_UNKNOWN && query->use >= KM_COMPARE)
            asked->index = km_analysis_add_device(analysis, asked->device);
    }
}

bool km_match_devices(struct km_analysis *analysis, const struct km_query *query,
                      struct km_error *error)
{
    const struct km_profile *profile = analysis->profile;
    struct km_asked *named = query->device_count ? new_asked(analysis, query) : NULL;
    for (int i = 0; i < (int)profile->device_count; i++) {
        *KM_APPEND(analysis->devices, analysis->device_count) = profile->devices[i];
        const bool stands_alone = *profile->devices[i].id; /* it was saved in full */
        adopt(analysis, named, query->device_count, i, false);
        if (!stands_alone && !km_device_identify(&analysis->devices[i], error))
            return false;
        adopt(analysis, named, query->device_count, i, true);
    }
    for (size_t i = 0; i < analysis->part_count; i++)
        place_asked(analysis, &analysis->parts[i], named);
    return true;
}
