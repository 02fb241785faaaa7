#include "cli/query.h"

#include <stdlib.h>

#include "analysis/declaration.h"
#include "collector/run/machine.h"
#include "devices/match.h"
#include "model/device.h"
#include "support/pattern.h"
#include "support/text.h"

bool load_device(const char *name, struct km_device *device, struct km_error *error)
{
    if (km_device_load(name, device, error))
        return true;
    if (km_text_starts(error->message, "no device is called"))
        km_error_append(error, ". `kmodel devices` lists all that are known");
    return false;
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
    return km_pattern_check(text, error) || km_fail_at(error, "%s", option);
}

static bool parse_renames(const struct texts *texts, struct km_arena *arena, struct km_query *query,
                          struct km_error *error)
{
    struct km_rename *renames = km_arena_alloc(arena, texts->count, sizeof *renames);
    query->renames = renames;
    query->rename_count = texts->count;
    for (size_t i = 0; i < texts->count; i++)
        if (!km_parse_rename(texts->items[i], arena, &renames[i], error))
            return km_fail_at(error, "--rename %.80s", texts->items[i]);
    return true;
}

/* The points are only checked, since they are added after the files are read. */
static bool parse_counts(const struct count_options *options, struct km_arena *arena,
                         struct km_query *query, struct km_error *error)
{
    const struct texts *texts = &options->expectations;
    struct km_expectation *all = km_arena_alloc(arena, texts->count, sizeof *all);
    struct km_declaration parsed;
    query->expectations = all;
    query->expectation_count = texts->count;
    for (size_t i = 0; i < options->points.count; i++)
        if (!km_parse_declaration(options->points.items[i], true, &parsed, error))
            return km_fail_at(error, "--point %.80s", options->points.items[i]);
    for (size_t i = 0; i < texts->count; i++) {
        if (!km_parse_declaration(texts->items[i], false, &parsed, error))
            return km_fail_at(error, "--expect %.80s", texts->items[i]);
        all[i] = (struct km_expectation){km_arena_format(arena, "%s", parsed.name), parsed.counts};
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
           parse_counts(&options->counts, arena, query, error) &&
           load_devices(input->devices.items, input->devices.count, arena, query, error);
}

bool present_gpus(struct km_device **gpus, size_t *count, struct km_error *error)
{
    struct km_machine machine = {0};
    km_machine_query(&machine);
    bool ok = !machine.failure || km_lack(error, "%s", machine.failure);
    for (size_t i = 0; i < machine.gpu_count && ok; i++)
        ok = km_device_identify(&machine.gpus[i], error);
    if (ok) {
        *gpus = machine.gpus;
        *count = machine.gpu_count;
        machine.gpus = NULL;
    }
    km_machine_free(&machine);
    return ok;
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
