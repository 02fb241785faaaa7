#include "cli/query.h"

#include <stdlib.h>
#include <string.h>

#include "cli/declared.h"
#include "cli/live/gpus.h"
#include "collector/run/machine.h"
#include "model/device.h"
#include "support/pattern.h"
#include "support/text.h"

bool load_device(const char *name, struct km_device *device, struct km_error *error)
{
    if (km_device_load(name, device, error))
        return true;
    const struct km_error cause = *error;
    const bool unknown = km_text_starts(cause.message, "no device is called");
    return unknown &&
           km_fail(error, "%s. `kmodel devices` lists all that are known", cause.message);
}

static bool load_devices(const char *const *names, size_t count, struct km_arena *arena,
                         struct km_query *query, struct km_error *error)
{
    struct km_device *devices = km_arena_alloc(arena, count, sizeof *devices);
    query->devices = devices;
    query->device_count = count;
    for (size_t i = 0; i < count; i++)
        if (!load_device(names[i], &devices[i], error))
            return false;
    return true;
}

static bool check_pattern(const char *option, const char *text, struct km_error *error)
{
    struct km_pattern pattern = {0};
    const bool sound = !text || km_pattern_init(&pattern, text, error);
    km_pattern_free(&pattern);
    return sound || km_fail_at(error, "%s", option);
}

/* A kernel's name may have "=" in it, so the last one counts. */
static bool parse_renames(const struct texts *texts, struct km_arena *arena, struct km_query *query,
                          struct km_error *error)
{
    struct km_rename *renames = km_arena_alloc(arena, texts->count, sizeof *renames);
    query->renames = renames;
    query->rename_count = texts->count;
    for (size_t i = 0; i < texts->count; i++) {
        char *clean = km_text_clean(texts->items[i], strlen(texts->items[i]));
        char *old = km_arena_format(arena, "%s", clean);
        char *equals = strrchr(old, '=');
        free(clean);
        if (equals) {
            *equals = '\0';
            renames[i] = (struct km_rename){km_text_trim(old), km_text_trim(equals + 1)};
        }
        if (!equals || !*renames[i].old || !*renames[i].new)
            return km_fail(error, "--rename %.80s: write it as OLD=NEW, such as sgemm_kernel=Tiled",
                           texts->items[i]);
    }
    return true;
}

bool query_from_options(const struct options *options, enum km_device_use use,
                        struct km_arena *arena, struct km_query *query, struct km_error *error)
{
    const struct input_options *input = &options->input;
    *query = (struct km_query){
        {input->kernels.items, input->kernels.count, input->process, input->range}, .use = use};
    for (int part = 0; part < KM_LAUNCH_PARTS; part++)
        query->launch[part] = options->launch.set[part];
    if (query->launch[KM_SET_SHARED].given && query->launch[KM_SET_DYNAMIC_SHARED].given)
        return km_fail(error,
                       "--smem is the total and --dynamic-smem a part of it; give one of them");
    for (size_t i = 0; i < input->kernels.count; i++)
        if (!check_pattern("--kernel", input->kernels.items[i], error))
            return false;
    return check_pattern("--process", input->process, error) &&
           check_pattern("--range", input->range, error) &&
           check_pattern("--raw", options->output.raw, error) &&
           parse_renames(&input->renames, arena, query, error) &&
           check_points(&options->counts.points, error) &&
           parse_expectations(&options->counts.expectations, arena, query, error) &&
           load_devices(input->devices.items, input->devices.count, arena, query, error);
}

bool query_default_devices(const char *const *common, struct km_arena *arena,
                           struct km_query *query, struct km_error *error)
{
    struct km_device *gpus = NULL;
    size_t present = 0;
    size_t count = 0;
    struct km_error absent;
    if (query->device_count)
        return true;
    query->default_devices = true;
    if (!km_machine_may_have_driver() || !present_gpus(&gpus, &present, &absent))
        present = 0;
    for (size_t i = 0; i < present; i++)
        if (!count || !km_device_equal(&gpus[i], &gpus[count - 1]))
            gpus[count++] = gpus[i];
    query->devices = count ? km_arena_copy(arena, gpus, count, sizeof *gpus) : NULL;
    query->device_count = count;
    free(gpus);
    while (!present && common[count])
        count++;
    return present || load_devices(common, count, arena, query, error);
}
