#include "analysis/declaration.h"

#include <stdlib.h>
#include <string.h>

#include "devices/match.h"
#include "model/device.h"
#include "model/unknown.h"
#include "support/text.h"
#include "support/units.h"

static bool parse_pair(char *pair, bool timed, struct km_declaration *declaration,
                       struct km_error *error)
{
    struct km_counts *counts = &declaration->counts;
    const struct {
        const char *key;
        enum km_unit unit;
        double *value;
    } keys[] = {{"flops", KM_UNIT_FLOPS, &counts->flops},
                {"bytes", KM_UNIT_BYTES, &counts->bytes[KM_DRAM]},
                {"dram", KM_UNIT_BYTES, &counts->bytes[KM_DRAM]},
                {"l2", KM_UNIT_BYTES, &counts->bytes[KM_L2]},
                {"l1", KM_UNIT_BYTES, &counts->bytes[KM_L1]},
                {"time", KM_UNIT_SECONDS, &declaration->seconds}};
    const char *key = km_text_trim(strsep(&pair, "="));
    if (!pair)
        return km_fail(
            error, "\"%s\" is not KEY=VALUE; use a point for decimals and no thousands separator",
            key);
    if (strcasecmp(key, "precision") == 0) {
        int precision;
        if (!km_precision_parse(km_text_trim(pair), &precision, error))
            return km_fail_at(error, "precision");
        counts->precision = (enum km_precision)precision;
        return true;
    }
    if (timed && (strcasecmp(key, "device") == 0 || strcasecmp(key, "gpu") == 0)) {
        declaration->names_gpu = true;
        return km_device_load(km_text_trim(pair), &declaration->gpu, error);
    }
    for (size_t i = 0; i < KM_COUNT(keys) - !timed; i++) {
        if (strcasecmp(key, keys[i].key) != 0)
            continue;
        if (km_known(*keys[i].value))
            return km_fail(error, "%s is given twice", key);
        declaration->bare_time |= keys[i].unit == KM_UNIT_SECONDS && !strpbrk(pair, "sS");
        return km_parse_quantity(km_text_trim(pair), keys[i].unit, keys[i].value, error) ||
               km_fail_at(error, "%s", key);
    }
    return km_fail(error, "\"%s\" is not one of flops, bytes, l2, l1, %sprecision", key,
                   timed ? "time, device, " : "");
}

bool km_parse_declaration(const char *text, bool timed, struct km_declaration *declaration,
                          struct km_error *error)
{
    const char *colon = strrchr(text, ':');
    *declaration =
        (struct km_declaration){.counts = {NAN, KM_FP32, {NAN, NAN, NAN}}, .seconds = NAN};
    if (!colon || colon == text)
        return km_fail(error, "write it as NAME:flops=2G,bytes=400M%s", timed ? ",time=1.2ms" : "");
    snprintf(declaration->name, sizeof declaration->name, "%.*s", (int)(colon - text), text);
    char *pairs = km_format("%s", colon + 1);
    bool ok = true;
    for (char *rest = pairs; ok && rest;)
        ok = parse_pair(strsep(&rest, ","), timed, declaration, error);
    free(pairs);
    if (ok && (declaration->seconds < 1e-9 || declaration->seconds >= 1e9))
        return km_fail(error, "time is out of range; give that of one launch, such as 1.2ms");
    return ok &&
           (km_known(declaration->counts.flops) || km_known(declaration->counts.bytes[KM_DRAM]) ||
            km_fail(error, "give flops, bytes or both"));
}

/* The index of the input's GPU that may be this one, else of a new one. */
static int gpu_index(struct km_profile *profile, const struct km_device *gpu)
{
    for (size_t i = 0; i < profile->device_count; i++)
        if (!km_device_contradiction(&profile->devices[i], gpu))
            return (int)i;
    return km_profile_add_gpu(profile, gpu);
}

void km_add_point(struct km_profile *profile, const struct km_declaration *point,
                  const struct km_device *gpu)
{
    struct km_record record = km_blank_record();
    gpu = point->names_gpu ? &point->gpu : gpu;
    record.device = gpu ? gpu_index(profile, gpu) : 0;
    record.name = point->name;
    struct km_kernel *kernel = km_profile_add_kernel(profile, &record);
    kernel->typed = km_arena_copy(&profile->arena, &point->counts, 1, sizeof point->counts);
    kernel->launches = 1;
    if (km_known(point->seconds))
        *KM_APPEND(kernel->durations_ns, kernel->duration_count) =
            round(point->seconds * 1e12) / 1e3;
}

/* A kernel's name may have "=" in it, so the last one counts. */
bool km_parse_rename(const char *text, struct km_arena *arena, struct km_rename *rename,
                     struct km_error *error)
{
    char *clean = km_text_clean(text, strlen(text));
    char *old = km_arena_format(arena, "%s", clean);
    char *equals = strrchr(old, '=');
    free(clean);
    if (equals) {
        *equals = '\0';
        *rename = (struct km_rename){km_text_trim(old), km_text_trim(equals + 1)};
    }
    return (equals && *rename->old && *rename->new) ||
           km_fail(error, "write it as OLD=NEW, such as sgemm_kernel=Tiled");
}
