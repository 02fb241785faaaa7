#include "cli/declared.h"

#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "cli/option.h"
#include "devices/match.h"
#include "model/unknown.h"
#include "support/text.h"
#include "support/units.h"

struct declaration {
    char name[1024];
    struct km_counts counts;
    double seconds;
    struct km_device gpu;
    bool names_gpu;
    bool bare_time; /* it was typed with no unit */
};

static bool parse_precision(const char *text, enum km_precision *precision, struct km_error *error)
{
    const char *names[KM_PRECISIONS + 1] = {0};
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
        names[p] = km_precision_name(p);
    int index = km_precision_find(text);
    const bool parsed =
        index >= 0 || parse_choice(&(struct option_spec){.choices = names}, text, &index, error);
    *precision = (enum km_precision)index;
    return parsed || km_fail_at(error, "precision");
}

static bool parse_pair(char *pair, bool timed, struct declaration *declaration,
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
    if (strcasecmp(key, "precision") == 0)
        return parse_precision(km_text_trim(pair), &counts->precision, error);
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

static bool parse_declaration(const char *text, bool timed, struct declaration *declaration,
                              struct km_error *error)
{
    const char *colon = strrchr(text, ':');
    *declaration = (struct declaration){.counts = {NAN, KM_FP32, {NAN, NAN, NAN}}, .seconds = NAN};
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

bool parse_expectations(const struct texts *texts, struct km_arena *arena, struct km_query *query,
                        struct km_error *error)
{
    struct km_expectation *all = km_arena_alloc(arena, texts->count, sizeof *all);
    for (size_t i = 0; i < texts->count; i++) {
        struct declaration expected;
        if (!parse_declaration(texts->items[i], false, &expected, error))
            return km_fail_at(error, "--expect %.80s", texts->items[i]);
        all[i] =
            (struct km_expectation){km_arena_format(arena, "%s", expected.name), expected.counts};
    }
    query->expectations = all;
    query->expectation_count = texts->count;
    return true;
}

bool check_points(const struct texts *points, struct km_error *error)
{
    struct declaration point;
    for (size_t i = 0; i < points->count; i++)
        if (!parse_declaration(points->items[i], true, &point, error))
            return km_fail_at(error, "--point %.80s", points->items[i]);
    return true;
}

/* The index of the input's GPU that may be this one, else of a new one. */
static int gpu_index(struct km_profile *profile, const struct km_device *gpu)
{
    for (size_t i = 0; i < profile->device_count; i++)
        if (!km_device_contradiction(&profile->devices[i], gpu))
            return (int)i;
    return km_profile_add_gpu(profile, gpu);
}

bool add_points(const struct texts *points, const struct km_device *gpu, struct km_profile *profile,
                struct km_error *error)
{
    const bool has_gpu = profile->device_count || gpu;
    struct km_record record = km_blank_record();
    km_profile_add_source(profile, "--point", KM_TYPED_FORMAT);
    for (size_t i = 0; i < points->count; i++) {
        struct declaration point;
        parse_declaration(points->items[i], true, &point, error);
        if (!has_gpu && !point.names_gpu)
            return km_fail(error, "--point needs the GPU that it was measured on; add --device, "
                                  "such as --device a100, or device=a100 to the point");
        const struct km_device *own = point.names_gpu ? &point.gpu : gpu;
        record.device = own ? gpu_index(profile, own) : 0;
        record.name = point.name;
        if (point.bare_time)
            tell("--point %s: a time with no unit is in seconds; write 0.8ms for milliseconds",
                 point.name);
        struct km_kernel *kernel = km_profile_add_kernel(profile, &record);
        kernel->typed = km_arena_copy(&profile->arena, &point.counts, 1, sizeof point.counts);
        kernel->launches = 1;
        if (km_known(point.seconds))
            *KM_APPEND(kernel->durations_ns, kernel->duration_count) =
                round(point.seconds * 1e12) / 1e3;
    }
    return true;
}
