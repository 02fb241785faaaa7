/*
 * The checks of tests/gpu/run, which has no Python to rely on. Each prints a line for every figure,
 * and exits 1 if one is wrong or missing.
 *     judge answers ANSWERS FILE    lines of KERNEL QUANTITY VALUE TOLERANCE; "*" is the largest
 *     judge agree FILE REFERENCE    two measurements of one program
 *     judge copies FILE REFERENCE   two measurements have the same transfers
 *     judge timed FILE LAUNCHES     that many launches have a time
 *     judge counted FILE LAUNCHES   and every kernel has counts
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analyse.h"
#include "formats/read.h"
#include "model/device.h"

static const double tolerance = 0.02;
static const double tolerance_seconds = 1e-6;
static const double fewest_l2_sizes = 4; /* below this, what stays in the cache decides the bytes */

static bool load(const char *path, struct km_profile *profile, struct km_analysis *analysis)
{
    struct km_error error;
    const bool ok = km_read_file(path, profile, &error) &&
                    km_analyse(profile, &(struct km_query){0}, analysis, &error);
    if (!ok)
        printf("FAIL %s\n", error.message);
    return ok;
}

static bool verdict(const char *kernel, const char *quantity, double value, double expected,
                    double margin)
{
    const bool ok = fabs(value - expected) <= margin;
    printf("%s %.60s %s: %.12g against %.12g\n", ok ? "ok  " : "FAIL", kernel, quantity, value,
           expected);
    return ok;
}

static double figure(const struct km_result *kernel, const char *quantity)
{
    const int precision = km_precision_find(quantity);
    const int level = km_level_find(quantity);
    if (!kernel || !kernel->roofline)
        return NAN;
    const struct km_work *work = &kernel->roofline->work;
    if (precision >= 0)
        return work->flops[precision].value;
    return level >= 0 ? work->bytes[level].value : work->seconds;
}

static double largest(const struct km_analysis *profile, const char *name, const char *quantity)
{
    double value = NAN;
    for (size_t i = 0; i < profile->count; i++)
        if (strcmp(name, "*") == 0 || strcmp(name, profile->results[i].facts->name) == 0)
            value = fmax(value, figure(&profile->results[i], quantity));
    return value;
}

static bool check_answers(const char *path, const struct km_analysis *profile)
{
    FILE *stream = fopen(path, "re");
    int right = 0;
    int lines = 0;
    char words[4][64];
    for (; stream &&
           fscanf(stream, "%63s %63s %63s %63s", words[0], words[1], words[2], words[3]) == 4;
         lines++) {
        const double expected = strtod(words[2], NULL);
        right += verdict(words[0], words[1], largest(profile, words[0], words[1]), expected,
                         expected * strtod(words[3], NULL));
    }
    if (stream)
        fclose(stream);
    if (lines == 0)
        printf("FAIL %s has no answers\n", path);
    return lines > 0 && right == lines;
}

static const struct km_result *twin_of(const struct km_result *kernel,
                                       const struct km_analysis *profile)
{
    for (size_t i = 0; i < profile->count; i++) {
        const struct km_result *other = &profile->results[i];
        if (strcmp(other->facts->name, kernel->facts->name) == 0 &&
            memcmp(other->facts->launch.grid, kernel->facts->launch.grid,
                   sizeof other->facts->launch.grid) == 0)
            return other;
    }
    return NULL;
}

/* One way of measuring has no FLOPs, so they are compared only where both sides have them. */
static bool check_kernel(const struct km_result *kernel, const struct km_result *reference,
                         double l2_bytes)
{
    const double seconds = figure(reference, "seconds");
    const double bytes = figure(reference, "dram");
    bool ok = verdict(reference->facts->name, "seconds", figure(kernel, "seconds"), seconds,
                      fmax(tolerance * seconds, tolerance_seconds));
    if (bytes >= fewest_l2_sizes * l2_bytes)
        ok &= verdict(reference->facts->name, "dram", figure(kernel, "dram"), bytes,
                      tolerance * bytes);
    for (enum km_precision precision = 0; precision < KM_PRECISIONS; precision++) {
        const char *name = km_precision_name(precision);
        if (figure(kernel, name) + figure(reference, name) > 0)
            ok &= verdict(reference->facts->name, name, figure(kernel, name),
                          figure(reference, name), 0);
    }
    return ok;
}

static bool check_agreement(const struct km_analysis *profile, const struct km_analysis *reference)
{
    bool ok = reference->count > 0;
    for (size_t i = 0; i < reference->count; i++) {
        const struct km_result *kernel = &reference->results[i];
        ok &= check_kernel(twin_of(kernel, profile), kernel,
                           reference->devices[kernel->facts->device].l2_bytes);
    }
    return ok;
}

static bool check_copies(const struct km_analysis *profile, const struct km_analysis *reference)
{
    bool ok = true;
    for (enum km_direction way = 0; way < KM_DIRECTIONS; way++)
        ok &= verdict(km_direction_name(way), "bytes", profile->profile->transfers[way].bytes,
                      reference->profile->transfers[way].bytes, 0);
    return ok;
}

static bool check_timed(const struct km_analysis *profile, double expected)
{
    size_t timed = 0;
    for (size_t i = 0; i < profile->count; i++)
        timed += profile->results[i].seconds.launches;
    return verdict("all", "timed launches", (double)timed, expected, 0);
}

static bool check_counted(const struct km_analysis *profile, double expected)
{
    size_t counted = 0;
    for (size_t i = 0; i < profile->count; i++)
        counted += profile->results[i].facts->sample_count > 0;
    const bool all_timed = check_timed(profile, expected);
    return verdict("all", "counted kernels", (double)counted, (double)profile->count, 0) &&
           all_timed;
}

int main(int argc, char **argv)
{
    struct km_profile facts[2] = {0};
    struct km_analysis profile = {0};
    struct km_analysis reference = {0};
    const char *check = argc == 4 ? argv[1] : "";
    bool ok = false;
    if (strcmp(check, "answers") == 0)
        ok = load(argv[3], &facts[0], &profile) && check_answers(argv[2], &profile);
    else if (strcmp(check, "agree") == 0)
        ok = load(argv[2], &facts[0], &profile) && load(argv[3], &facts[1], &reference) &&
             check_agreement(&profile, &reference);
    else if (strcmp(check, "copies") == 0)
        ok = load(argv[2], &facts[0], &profile) && load(argv[3], &facts[1], &reference) &&
             check_copies(&profile, &reference);
    else if (strcmp(check, "timed") == 0)
        ok = load(argv[2], &facts[0], &profile) && check_timed(&profile, strtod(argv[3], NULL));
    else if (strcmp(check, "counted") == 0)
        ok = load(argv[2], &facts[0], &profile) && check_counted(&profile, strtod(argv[3], NULL));
    else
        puts("usage: judge answers ANSWERS FILE | agree|copies FILE REFERENCE | timed|counted FILE "
             "N");
    km_analysis_free(&profile);
    km_analysis_free(&reference);
    km_profile_free(&facts[0]);
    km_profile_free(&facts[1]);
    return !ok;
}
