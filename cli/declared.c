#include "cli/declared.h"

#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "model/profile/names.h"
#include "support/pattern.h"
#include "support/text.h"

struct declaration {
    char name[1024];
    struct km_counts counts;
    double seconds;
    bool bare_time; /* it was typed with no unit */
};

static bool parse_precision(const char *text, enum km_precision *precision, struct km_error *error)
{
    const char *names[KM_PRECISIONS + 1] = {0};
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
        names[p] = km_precision_name(p);
    int index = 0;
    const bool parsed = parse_choice(&(struct option_spec){.choices = names}, text, &index, error);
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
    for (size_t i = 0; i < KM_COUNT(keys) - !timed; i++) {
        if (strcasecmp(key, keys[i].key) != 0)
            continue;
        if (!isnan(*keys[i].value))
            return km_fail(error, "%s is given twice", key);
        declaration->bare_time |= keys[i].unit == KM_UNIT_SECONDS && !strpbrk(pair, "sS");
        return km_parse_quantity(km_text_trim(pair), keys[i].unit, keys[i].value, error) ||
               km_fail_at(error, "%s", key);
    }
    return km_fail(error, "\"%s\" is not one of flops, bytes, l2, l1, %sprecision", key,
                   timed ? "time, " : "");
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
    return ok && (!isnan(declaration->counts.flops) || !isnan(declaration->counts.bytes[KM_DRAM]) ||
                  km_fail(error, "give flops, bytes or both"));
}

bool check_declared(const struct count_options *options, struct km_error *error)
{
    struct declaration declaration;
    for (size_t i = 0; i < options->points.count; i++)
        if (!parse_declaration(options->points.items[i], true, &declaration, error))
            return km_fail_at(error, "--point %.80s", options->points.items[i]);
    for (size_t i = 0; i < options->expectations.count; i++)
        if (!parse_declaration(options->expectations.items[i], false, &declaration, error))
            return km_fail_at(error, "--expect %.80s", options->expectations.items[i]);
    return true;
}

/* A point belongs to the first device that was named, else to the input's, else to that present. */
static bool add_points(struct session *session)
{
    static const char *const none[] = {NULL};
    const struct texts *points = &session->options->counts.points;
    struct km_profile *profile = &session->profile;
    if (!profile->device_count && !session_default_devices(session, none))
        return false;
    if (!profile->device_count && !session->asked_count)
        return km_fail(
            &session->error,
            "--point needs the GPU that it was measured on; add --device, such as --device a100");
    struct km_record record = km_blank_record();
    record.device = session->asked_count ? session_device_index(session, 0) : 0;
    km_profile_add_source(profile, "--point", "typed in");
    for (size_t i = 0; i < points->count; i++) {
        struct declaration point;
        parse_declaration(points->items[i], true, &point, &session->error);
        record.name = point.name;
        if (point.bare_time)
            tell("--point %s: a time with no unit is in seconds; write 0.8ms for milliseconds",
                 point.name);
        struct km_kernel *kernel = km_profile_add_kernel(profile, &record);
        kernel->typed = km_arena_copy(&profile->arena, &point.counts, 1, sizeof point.counts);
        kernel->launches = 1;
        if (!isnan(point.seconds))
            *KM_APPEND(kernel->durations_ns, kernel->duration_count) =
                round(point.seconds * 1e12) / 1e3;
    }
    return true;
}

static bool is_named(const struct km_kernel *kernel, const char *name)
{
    char short_name[KM_SHORT_NAME_BYTES];
    const struct km_substring base = km_base_name(kernel->name);
    km_short_name(kernel->name, short_name);
    return strcmp(kernel->name, name) == 0 || strcmp(short_name, name) == 0 ||
           (strlen(name) == base.length && memcmp(name, base.text, base.length) == 0);
}

static bool same_shape(const struct km_kernel *a, const struct km_kernel *b)
{
    return a->name == b->name &&
           memcmp(a->launch.grid, b->launch.grid, sizeof a->launch.grid) == 0 &&
           memcmp(a->launch.block, b->launch.block, sizeof a->launch.block) == 0;
}

static double threads_of(const struct km_kernel *kernel)
{
    return fmax(km_volume(kernel->launch.grid) * km_volume(kernel->launch.block), 0);
}

/*
 * Counts are of one launch, so of a function's several shapes they go to the largest. Other
 * functions that match get them too: they may be other ways to do the same work.
 */
static void give_counts(struct km_kernel **matches, size_t count, const struct km_counts *paper,
                        const char *name)
{
    struct km_index names = {0};
    const struct km_kernel **largest = km_alloc(count, sizeof *largest);
    bool skipped = false;
    for (size_t i = 0; i < count; i++) {
        const struct km_kernel **best =
            &largest[km_index_add(&names, &matches[i]->name, sizeof matches[i]->name)];
        if (!*best || threads_of(matches[i]) > threads_of(*best))
            *best = matches[i];
    }
    for (size_t i = 0; i < count; i++) {
        const size_t number = km_index_find(&names, &matches[i]->name, sizeof matches[i]->name);
        if (same_shape(matches[i], largest[number]))
            matches[i]->paper = paper;
        else
            skipped = true;
    }
    if (skipped)
        tell("--expect %s: it has several launch shapes, and the counts are taken to be those of "
             "the largest",
             name);
    free(largest);
    km_index_free(&names);
}

/* "gemm" means the kernel of that name if there is one, and not also "gemm_tiled". */
static bool add_expectation(struct km_profile *profile, const struct declaration *expected,
                            struct km_error *error)
{
    struct km_pattern pattern;
    if (!km_pattern_init(&pattern, expected->name, error))
        return false;
    struct km_kernel **matches = NULL;
    size_t count = 0;
    for (int exact = 1; exact >= 0 && !count; exact--)
        for (struct km_kernel *kernel = profile->kernels;
             kernel < profile->kernels + profile->kernel_count; kernel++)
            if (exact ? is_named(kernel, expected->name)
                      : km_pattern_matches(&pattern, kernel->name))
                *KM_APPEND(matches, count) = kernel;
    give_counts(matches, count,
                km_arena_copy(&profile->arena, &expected->counts, 1, sizeof expected->counts),
                expected->name);
    free(matches);
    km_pattern_free(&pattern);
    return count || km_fail(error, "no kernel is called \"%s\"; `kmodel report` lists their names",
                            expected->name);
}

bool add_declared(struct session *session)
{
    const struct count_options *options = &session->options->counts;
    if (options->points.count && !add_points(session))
        return false;
    for (size_t i = 0; i < options->expectations.count; i++) {
        struct declaration expected;
        parse_declaration(options->expectations.items[i], false, &expected, &session->error);
        if (add_expectation(&session->profile, &expected, &session->error))
            continue;
        km_fail_at(&session->error, "--expect");
        if (!session->options->measure.program)
            return false;
        tell("%s", session->error.message); /* a misspelt name must not cost the whole run */
    }
    return true;
}
