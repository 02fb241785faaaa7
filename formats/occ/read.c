/* Reads the facts of a .occ document. Keys that it does not know are ignored. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"
#include "formats/json_node.h"
#include "formats/occ/occ.h"
#include "model/device.h"
#include "support/text.h"

enum { LARGEST_FILE = 1 << 30, MOST_DEVICES = 1024, MOST_SOURCES = 16384, MOST_SETTINGS = 256 };

/* A value of the wrong kind reads as unknown and is remembered, so that callers need not check. */
struct reader {
    struct km_profile *profile;
    struct km_error *error;
    const char *file;
    bool failed;
    int first_source, source_count;
    int devices[MOST_DEVICES];
    int device_count;
    struct km_metric *metrics;
};

static void reject(struct reader *reader, const char *key, const char *wanted)
{
    if (!reader->failed)
        km_fail(reader->error, "\"%s\" is not %s; correct it, or save the file again", key, wanted);
    reader->failed = true;
}

/* The member, or NULL if it is absent, null, false or not of that kind. */
static const struct km_node *member(struct reader *reader, const struct km_node *object,
                                    const char *key, enum km_node_kind kind)
{
    static const char *const kinds[] = {[KM_NODE_TRUE] = "true or false",
                                        [KM_NODE_NUMBER] = "a number",
                                        [KM_NODE_TEXT] = "text",
                                        [KM_NODE_ARRAY] = "a list",
                                        [KM_NODE_OBJECT] = "an object"};
    const struct km_node *value = km_node_member(object, key);
    if (!value || value->kind == KM_NODE_NULL ||
        (kind == KM_NODE_TRUE && value->kind == KM_NODE_FALSE))
        return NULL;
    if (value->kind == kind)
        return value;
    reject(reader, key, kinds[kind]);
    return NULL;
}

static const char *text(struct reader *reader, const struct km_node *object, const char *key)
{
    return km_node_text(member(reader, object, key, KM_NODE_TEXT));
}

static bool flag(struct reader *reader, const struct km_node *object, const char *key)
{
    return member(reader, object, key, KM_NODE_TRUE) != NULL;
}

static double number(struct reader *reader, const struct km_node *object, const char *key)
{
    const double value = km_node_number(member(reader, object, key, KM_NODE_NUMBER));
    if (value < 0)
        reject(reader, key, "zero or more");
    return value < 0 ? NAN : value;
}

static double whole_up_to(struct reader *reader, const char *key, double value, double most)
{
    if (value >= 0 && value <= most && value == floor(value))
        return value;
    reject(reader, key, "a whole number in its range");
    return 0;
}

static int whole(struct reader *reader, const struct km_node *object, const char *key, int most,
                 int absent)
{
    const double value = number(reader, object, key);
    return isnan(value) ? absent : (int)whole_up_to(reader, key, value, most);
}

static size_t count(struct reader *reader, const struct km_node *object, const char *key)
{
    return (size_t)whole_up_to(reader, key, fmax(number(reader, object, key), 0), 1e15);
}

/* Returns how many there were. */
static int read_ints(struct reader *reader, const struct km_node *object, const char *key,
                     int *values, size_t capacity, int most)
{
    const struct km_node *array = member(reader, object, key, KM_NODE_ARRAY);
    if (km_node_count(array) > capacity)
        reject(reader, key, "a list of its usual length");
    for (size_t i = 0; i < km_node_count(array) && i < capacity; i++)
        values[i] = (int)whole_up_to(reader, key, km_node_number(&array->children[i]), most);
    return reader->failed ? 0 : (int)km_node_count(array);
}

static int choice(struct reader *reader, const struct km_node *object, const char *key,
                  const char *const names[3])
{
    int found = 2;
    while (found > 0 && !km_text_equal(names[found], text(reader, object, key)))
        found--;
    return found;
}

/* Sources and devices */

static void read_source(struct reader *reader, const struct km_node *object)
{
    const char *name = text(reader, object, "name");
    const char *format = text(reader, object, "format");
    struct km_source *source =
        km_profile_add_source(reader->profile, name ? name : "", format ? format : "");
    source->file = reader->file;
    source->cache = (enum km_cache)choice(reader, object, "cache", km_occ_caches);
    source->timing = (enum km_timing)choice(reader, object, "timing", km_occ_timings);
    const struct km_node *settings = member(reader, object, "settings", KM_NODE_OBJECT);
    for (size_t i = 0; i < km_node_count(settings) && i < MOST_SETTINGS; i++)
        km_profile_add_setting(reader->profile, settings->children[i].key,
                               km_node_text(&settings->children[i]));
}

static void read_text(struct reader *reader, const struct km_node *object, const char *key,
                      char *field, size_t capacity)
{
    const char *value = text(reader, object, key);
    km_text_copy(field, capacity, value ? value : "");
}

static void read_key(struct reader *reader, const struct km_node *object,
                     const struct km_device_key *key, struct km_device *device)
{
    void *field = (char *)device + key->offset;
    struct km_list *list = field;
    char capability[16];
    switch (key->type) {
    case KM_KEY_TEXT:
        read_text(reader, object, key->json, field, key->size);
        break;
    case KM_KEY_CAPABILITY:
        read_text(reader, object, key->json, capability, sizeof capability);
        *(int *)field = km_capability_parse(capability);
        if (*capability && !*(int *)field)
            reject(reader, key->json, "a compute capability such as \"8.6\"");
        break;
    case KM_KEY_INT:
        *(int *)field = whole(reader, object, key->json, (int)key->max, 0);
        break;
    case KM_KEY_NUMBER:
        *(double *)field = fmax(number(reader, object, key->json), 0);
        break;
    case KM_KEY_FLAG:
        *(bool *)field = flag(reader, object, key->json);
        break;
    case KM_KEY_LIST:
        list->count = read_ints(reader, object, key->json, list->values, KM_COUNT(list->values),
                                (int)key->max);
    }
}

static void read_device(struct reader *reader, const struct km_node *object)
{
    struct km_device device = {0};
    struct km_calibration *calibration = &device.calibration;
    for (const struct km_device_key *key = km_device_keys; key->name; key++)
        read_key(reader, object, key, &device);
    const struct km_node *ceilings = member(reader, object, "ceilings", KM_NODE_ARRAY);
    for (size_t i = 0; i < km_node_count(ceilings) && i < KM_COUNT(calibration->ceilings); i++) {
        const struct km_node *saved = &ceilings->children[i];
        struct km_ceiling *ceiling = &calibration->ceilings[calibration->ceiling_count++];
        read_text(reader, saved, "name", ceiling->name, sizeof ceiling->name);
        read_text(reader, saved, "of", ceiling->of, sizeof ceiling->of);
        ceiling->value = number(reader, saved, "value");
        ceiling->low = fmax(number(reader, saved, "low"), 0);
        ceiling->high = fmax(number(reader, saved, "high"), 0);
    }
    if (!reader->failed && !km_device_check(&device, reader->error))
        reader->failed = true;
    reader->devices[reader->device_count++] = km_profile_add_gpu(reader->profile, &device);
}

/* Kernels */

static void read_fields(struct reader *reader, const struct km_node *object,
                        const struct km_occ_int *field, void *record)
{
    for (; field->name; field++)
        *(int *)((char *)record + field->offset) =
            whole(reader, object, field->name, INT_MAX, field->absent);
}

static void read_dimensions(struct reader *reader, const struct km_node *object, const char *key,
                            int dimensions[3])
{
    if (read_ints(reader, object, key, dimensions, 3, INT_MAX) && isnan(km_volume(dimensions)))
        reject(reader, key, "three numbers above 0");
}

static const struct km_code *read_code(struct reader *reader, const struct km_node *object)
{
    if (!object)
        return NULL;
    struct km_code *code = km_arena_alloc(&reader->profile->arena, 1, sizeof *code);
    const char *suffix = text(reader, object, "suffix");
    read_fields(reader, object, km_occ_code_ints, code);
    if (suffix && (*suffix == 'a' || *suffix == 'f'))
        code->suffix = *suffix;
    code->ptx_only = flag(reader, object, "ptx_only");
    code->fixed_block = flag(reader, object, "fixed_block");
    code->debug = flag(reader, object, "debug");
    code->provisional = flag(reader, object, "provisional");
    return code;
}

static const struct km_counts *read_counts(struct reader *reader, const struct km_node *object)
{
    if (!object)
        return NULL;
    struct km_counts *counts = km_arena_alloc(&reader->profile->arena, 1, sizeof *counts);
    const char *name = text(reader, object, "precision");
    const int precision = name ? km_precision_find(name) : KM_FP32;
    if (precision < 0)
        reject(reader, "precision", "a precision such as \"fp32\"");
    counts->precision = precision < 0 ? KM_FP32 : (enum km_precision)precision;
    counts->flops = number(reader, object, "flops");
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        counts->bytes[level] = number(reader, object, km_level_name(level));
    return counts;
}

static struct km_sample read_sample(struct reader *reader, const struct km_node *object)
{
    const struct km_node *metrics = member(reader, object, "metrics", KM_NODE_OBJECT);
    reader->metrics = km_resize(reader->metrics, km_node_count(metrics), sizeof *reader->metrics);
    struct km_sample sample = {reader->metrics, 0, number(reader, object, "seconds"),
                               flag(reader, object, "warm_up")};
    for (size_t i = 0; i < km_node_count(metrics); i++) {
        const struct km_node *value = &metrics->children[i];
        const struct km_metric_name *name =
            km_profile_metric(reader->profile, value->key, strlen(value->key));
        if (name->modelled && value->kind != KM_NODE_NUMBER && value->kind != KM_NODE_NULL)
            reject(reader, value->key, "a number");
        sample.metrics[sample.metric_count++] =
            (struct km_metric){name, km_node_number(value), km_node_text(value)};
    }
    return sample;
}

static void read_launches(struct reader *reader, const struct km_node *object,
                          struct km_kernel *kernel)
{
    const struct km_node *durations = member(reader, object, "durations_ns", KM_NODE_ARRAY);
    const struct km_node *summary = member(reader, object, "summarised", KM_NODE_OBJECT);
    const struct km_node *counted = member(reader, object, "counted", KM_NODE_ARRAY);
    kernel->launches = count(reader, object, "launches");
    if (kernel->launches && !durations && !reader->failed) {
        km_fail(reader->error, "has results but not the facts behind them; write it with --save, "
                               "or with --format json --raw");
        reader->failed = true;
    }
    kernel->duration_count = km_node_count(durations);
    kernel->durations_ns = km_resize(NULL, kernel->duration_count, sizeof *kernel->durations_ns);
    for (size_t i = 0; durations && i < durations->count; i++) {
        kernel->durations_ns[i] = km_node_number(&durations->children[i]);
        if (!(kernel->durations_ns[i] >= 0 && kernel->durations_ns[i] < 1e18))
            reject(reader, "durations_ns", "a list of times");
    }
    if (summary)
        kernel->summary = (struct km_summary){
            count(reader, summary, "launches"), number(reader, summary, "total"),
            number(reader, summary, "min"), number(reader, summary, "max")};
    for (size_t i = 0; i < km_node_count(counted); i++) {
        const struct km_sample sample = read_sample(reader, &counted->children[i]);
        km_profile_add_sample(reader->profile, kernel, &sample);
    }
    if (reader->profile->keep_raw) {
        const struct km_sample typical =
            read_sample(reader, member(reader, object, "typical", KM_NODE_OBJECT));
        km_profile_keep_typical(reader->profile, kernel, &typical);
    }
}

static void read_kernel(struct reader *reader, const struct km_node *object)
{
    const struct km_node *launch = member(reader, object, "launch", KM_NODE_OBJECT);
    struct km_record record = km_blank_record();
    record.name = text(reader, object, "name");
    record.process = text(reader, object, "process");
    record.range = text(reader, object, "range");
    record.rank = whole(reader, object, "rank", INT_MAX, KM_UNKNOWN);
    record.device = reader->devices[whole(reader, object, "device", reader->device_count - 1, 0)];
    read_dimensions(reader, launch, "grid", record.launch.grid);
    read_dimensions(reader, launch, "block", record.launch.block);
    read_dimensions(reader, launch, "cluster", record.launch.cluster);
    read_fields(reader, launch, km_occ_launch_ints, &record.launch);
    if (!record.name)
        reject(reader, "name", "given");
    if (!reader->device_count)
        reject(reader, "device", "one of \"devices\"");

    struct km_kernel *kernel = km_profile_add_kernel(reader->profile, &record);
    kernel->mangled = km_profile_text(reader->profile, text(reader, object, "mangled"));
    kernel->source =
        reader->first_source + whole(reader, object, "source", reader->source_count - 1, 0);
    kernel->block_assumed = flag(reader, launch, "block_assumed");
    kernel->code = read_code(reader, member(reader, object, "code", KM_NODE_OBJECT));
    kernel->typed = read_counts(reader, member(reader, object, "typed", KM_NODE_OBJECT));
    kernel->noted = read_counts(reader, member(reader, object, "paper", KM_NODE_OBJECT));
    read_launches(reader, object, kernel);
}

/* The document */

static bool read_each(struct reader *reader, const struct km_node *root, const char *key,
                      size_t most, void (*read)(struct reader *, const struct km_node *))
{
    const struct km_node *array = member(reader, root, key, KM_NODE_ARRAY);
    if (km_node_count(array) > most)
        return km_fail(reader->error, "has more than the limit of %zu %s", most, key);
    for (size_t i = 0; i < km_node_count(array) && !reader->failed; i++) {
        if (array->children[i].kind != KM_NODE_OBJECT)
            reject(reader, key, "a list of objects");
        read(reader, &array->children[i]);
        if (reader->failed)
            km_fail_at(reader->error, "%s[%zu]", key, i);
    }
    return !reader->failed;
}

static void read_totals(struct reader *reader, const struct km_node *root)
{
    const struct km_node *notes = member(reader, root, "notes", KM_NODE_ARRAY);
    for (size_t i = 0; i < km_node_count(notes) && i < MOST_SOURCES; i++)
        if (km_node_text(&notes->children[i]))
            km_profile_add_note(reader->profile, "%s", km_node_text(&notes->children[i]));
    reader->profile->incomplete |= flag(reader, root, "incomplete");
    const struct km_node *transfers = member(reader, root, "transfers", KM_NODE_OBJECT);
    for (enum km_direction direction = 0; direction < KM_DIRECTIONS; direction++) {
        const struct km_node *saved =
            member(reader, transfers, km_direction_name(direction), KM_NODE_OBJECT);
        struct km_transfers *total = &reader->profile->transfers[direction];
        if (!saved)
            continue;
        total->count += count(reader, saved, "count");
        total->bytes += number(reader, saved, "bytes");
        total->seconds += number(reader, saved, "seconds");
    }
}

static bool read_document(struct reader *reader, const struct km_node *root)
{
    struct km_profile *profile = reader->profile;
    const double version = number(reader, root, "version");
    if (!km_text_equal(text(reader, root, "format"), KM_OCC_FORMAT) || !(version >= 1))
        return km_fail(reader->error, "lacks \"format\": \"%s\" or its \"version\"", KM_OCC_FORMAT);
    if (version > KM_OCC_VERSION)
        return km_fail(reader->error,
                       "is format version %g, and kmodel %s reads up to version %d; upgrade kmodel",
                       version, KM_VERSION, KM_OCC_VERSION);
    /* The saved sources take the place of the file itself. */
    const size_t saved_sources = km_node_count(member(reader, root, "sources", KM_NODE_ARRAY));
    reader->first_source = (int)profile->source_count - 1;
    reader->source_count = saved_sources ? (int)saved_sources : 1;
    profile->source_count -= saved_sources > 0;
    read_totals(reader, root);
    return read_each(reader, root, "sources", MOST_SOURCES, read_source) &&
           read_each(reader, root, "devices", MOST_DEVICES, read_device) &&
           read_each(reader, root, "kernels", SIZE_MAX, read_kernel);
}

static bool read_occ(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    struct km_tree tree;
    if (!km_tree_read(input->stream, LARGEST_FILE, &tree, error))
        return false;
    struct reader reader = {profile, error, km_profile_source(profile)->file};
    const bool read = read_document(&reader, &tree.root);
    free(reader.metrics);
    km_tree_free(&tree);
    return read;
}

/* Tools that sort keys move "format" behind the devices, which can outlast the head. */
static bool recognises(const struct km_input *input)
{
    return km_input_starts_object(input) && (km_input_mentions(input, "\"" KM_OCC_FORMAT "\"") ||
                                             km_input_mentions(input, "\"peak_bandwidth\""));
}

const struct km_format km_format_occ = {"kmodel document", recognises, read_occ};
