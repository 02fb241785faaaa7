/* The facts of a document, as members of an object that the caller opens. */
#include <string.h>

#include "formats/occ/occ.h"
#include "model/device.h"

const char *const km_occ_caches[] = {NULL, "warm", "cold"};
const char *const km_occ_timings[] = {NULL, "trace", "counter"};

const struct km_occ_int km_occ_launch_ints[] = {
    {"registers", offsetof(struct km_launch, registers), KM_UNKNOWN},
    {"static_shared", offsetof(struct km_launch, static_shared), KM_UNKNOWN},
    {"dynamic_shared", offsetof(struct km_launch, dynamic_shared), KM_UNKNOWN},
    {"shared_error", offsetof(struct km_launch, shared_error), 0},
    {"barriers", offsetof(struct km_launch, barriers), KM_UNKNOWN},
    {"carveout_percent", offsetof(struct km_launch, carveout), KM_UNKNOWN},
    {"shared_config", offsetof(struct km_launch, shared_config), KM_UNKNOWN},
    {0}};

const struct km_occ_int km_occ_code_ints[] = {
    {"architecture", offsetof(struct km_code, architecture), 0},
    {"stack_bytes", offsetof(struct km_code, stack_bytes), KM_UNKNOWN},
    {"spill_bytes", offsetof(struct km_code, spill_bytes), KM_UNKNOWN},
    {"max_threads", offsetof(struct km_code, max_threads), 0},
    {0}};

static void write_ints(struct km_json *json, const struct km_occ_int *field, const void *record)
{
    for (; field->name; field++) {
        const int value = *(const int *)((const char *)record + field->offset);
        km_json_count(json, field->name, value == field->absent ? KM_UNKNOWN : value);
    }
}

static void write_list(struct km_json *json, const char *key, const int *values, int count)
{
    km_json_array(json, key);
    for (int i = 0; i < count; i++)
        km_json_count(json, NULL, values[i]);
    km_json_end_array(json);
}

/* Devices */

static void write_key(struct km_json *json, const struct km_device *device,
                      const struct km_device_key *key)
{
    const void *field = (const char *)device + key->offset;
    char capability[24];
    switch (key->type) {
    case KM_KEY_TEXT:
        km_json_text(json, key->json, field);
        break;
    case KM_KEY_CAPABILITY:
        snprintf(capability, sizeof capability, "%d.%d", *(const int *)field / 10,
                 *(const int *)field % 10);
        km_json_text(json, key->json, capability);
        break;
    case KM_KEY_INT:
        km_json_count(json, key->json, *(const int *)field);
        break;
    case KM_KEY_NUMBER:
        km_json_number(json, key->json, *(const double *)field);
        break;
    case KM_KEY_FLAG:
        km_json_flag(json, key->json, true);
        break;
    case KM_KEY_LIST:
        write_list(json, key->json, ((const struct km_list *)field)->values,
                   ((const struct km_list *)field)->count);
    }
}

void km_occ_write_device(struct km_json *json, const struct km_device *device)
{
    for (const struct km_device_key *key = km_device_keys; key->name; key++) {
        if (km_device_has(device, key))
            write_key(json, device, key);
        else if (key->type != KM_KEY_FLAG && key->type != KM_KEY_LIST &&
                 strcmp(key->section, "device") == 0)
            km_json_text(json, key->json, NULL);
    }
    km_json_array(json, "ceilings");
    for (int i = 0; i < device->calibration.ceiling_count; i++) {
        const struct km_ceiling *ceiling = &device->calibration.ceilings[i];
        km_json_object(json, NULL);
        km_json_text(json, "name", ceiling->name);
        km_json_text(json, "of", ceiling->of);
        km_json_number(json, "value", ceiling->value);
        km_json_number(json, "low", ceiling->low > 0 ? ceiling->low : NAN);
        km_json_number(json, "high", ceiling->high > 0 ? ceiling->high : NAN);
        km_json_end_object(json);
    }
    km_json_end_array(json);
}

/* A kernel's facts */

static void write_dimensions(struct km_json *json, const char *key, const int dimensions[3])
{
    if (dimensions[0])
        write_list(json, key, dimensions, 3);
    else
        km_json_text(json, key, NULL);
}

void km_occ_write_launch(struct km_json *json, const struct km_kernel *kernel)
{
    km_json_object(json, "launch");
    write_dimensions(json, "grid", kernel->launch.grid);
    write_dimensions(json, "block", kernel->launch.block);
    write_dimensions(json, "cluster", kernel->launch.cluster);
    write_ints(json, km_occ_launch_ints, &kernel->launch);
    km_json_flag(json, "block_assumed", kernel->block_assumed);
    km_json_end_object(json);
    const struct km_code *code = kernel->code;
    if (!code)
        return;
    km_json_object(json, "code");
    write_ints(json, km_occ_code_ints, code);
    km_json_text(json, "suffix", code->suffix ? (char[]){code->suffix, 0} : NULL);
    km_json_flag(json, "ptx_only", code->ptx_only);
    km_json_flag(json, "fixed_block", code->fixed_block);
    km_json_flag(json, "debug", code->debug);
    km_json_flag(json, "provisional", code->provisional);
    km_json_end_object(json);
}

void km_occ_write_counts(struct km_json *json, const char *key, const struct km_counts *counts)
{
    if (!counts)
        return;
    km_json_object(json, key);
    km_json_number(json, "flops", counts->flops);
    km_json_text(json, "precision", km_precision_name(counts->precision));
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        km_json_number(json, km_level_name(level), counts->bytes[level]);
    km_json_end_object(json);
}

static void write_sample(struct km_json *json, const char *key, const struct km_sample *sample)
{
    km_json_object(json, key);
    km_json_number(json, "seconds", sample->seconds);
    if (sample->warm_up)
        km_json_flag(json, "warm_up", true);
    km_json_object(json, "metrics");
    for (size_t i = 0; i < sample->metric_count; i++) {
        const struct km_metric *metric = &sample->metrics[i];
        if (metric->text)
            km_json_text(json, metric->name->text, metric->text);
        else
            km_json_number(json, metric->name->text, metric->value);
    }
    km_json_end_object(json);
    km_json_end_object(json);
}

void km_occ_write_bulk(struct km_json *json, const struct km_kernel *kernel)
{
    km_json_array(json, "durations_ns");
    for (size_t i = 0; i < kernel->duration_count; i++)
        km_json_number(json, NULL, kernel->durations_ns[i]);
    km_json_end_array(json);
    if (kernel->summary.launches) {
        km_json_object(json, "summarised");
        km_json_number(json, "launches", (double)kernel->summary.launches);
        km_json_number(json, "total", kernel->summary.total);
        km_json_number(json, "min", kernel->summary.min);
        km_json_number(json, "max", kernel->summary.max);
        km_json_end_object(json);
    }
    km_json_array(json, "counted");
    for (size_t i = 0; i < kernel->sample_count; i++)
        write_sample(json, NULL, &kernel->samples[i]);
    km_json_end_array(json);
    if (kernel->typical.metric_count)
        write_sample(json, "typical", &kernel->typical);
}

/* The document */

void km_occ_write_source(struct km_json *json, const struct km_source *source)
{
    km_json_text(json, "name", source->name);
    km_json_text(json, "format", source->format);
    km_json_text(json, "cache", km_occ_caches[source->cache]);
    km_json_text(json, "timing", km_occ_timings[source->timing]);
    km_json_object(json, "settings");
    for (size_t i = 0; i < source->setting_count; i++)
        km_json_text(json, source->settings[i].name, source->settings[i].value);
    km_json_end_object(json);
}

void km_occ_write_totals(struct km_json *json, const struct km_profile *profile)
{
    km_json_array(json, "notes");
    for (size_t i = 0; i < profile->note_count; i++)
        km_json_text(json, NULL, profile->notes[i]);
    km_json_end_array(json);
    km_json_flag(json, "incomplete", profile->incomplete);
    km_json_object(json, "transfers");
    for (enum km_direction direction = 0; direction < KM_DIRECTIONS; direction++) {
        const struct km_transfers *transfers = &profile->transfers[direction];
        if (!transfers->count)
            continue;
        km_json_object(json, km_direction_name(direction));
        km_json_number(json, "count", (double)transfers->count);
        km_json_number(json, "bytes", transfers->bytes);
        km_json_number(json, "seconds", transfers->seconds);
        km_json_end_object(json);
    }
    km_json_end_object(json);
}
