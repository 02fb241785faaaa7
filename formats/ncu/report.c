/*
 * Nsight Compute reports. After "NVR\0" and a file header come blocks: a header that counts the
 * block's entries, then the entries. Each of those is a protobuf message after its 32-bit size.
 */
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"
#include "formats/ncu/listings.h"
#include "formats/ncu/metric.h"
#include "model/metrics/launch.h"
#include "model/metrics/registry.h"
#include "model/unknown.h"
#include "support/memory.h"

/* Field numbers, by message. */
enum {
    BLOCK_SOURCES = 1,
    BLOCK_RESULTS,
    BLOCK_SESSION,
    BLOCK_STRINGS,
    BLOCK_PAYLOAD,
    BLOCK_PROCESS,
    BLOCK_RANGES,
    BLOCK_COMMAND_LISTS,
    BLOCK_GRAPHS
};
enum {
    RESULT_THREAD = 1,
    RESULT_MANGLED = 5,
    RESULT_NAME = 7,
    RESULT_GRID = 10,
    RESULT_BLOCK = 11,
    RESULT_METRIC = 13,
    RESULT_MODULE = 15,
    RESULT_NVTX = 21
};
enum { MODULE_REFERENCE = 1 };
enum { SESSION_VERSION = 8, SESSION_PROGRAM = 9, SESSION_SETTINGS = 10, SESSION_COMMAND = 11 };
enum { SETTING_CLOCKS = 8, SETTING_REPLAY = 11 };
enum { PROCESS_ID = 1, PROCESS_HOST, PROCESS_NAME };
enum {
    NVTX_THREAD = 2,
    NVTX_OPEN_RANGES = 3,
    THREAD_ID = 1,
    THREAD_DOMAIN = 2,
    DOMAIN_RANGE = 3,
    PUSHED_NAME = 1,
    OPEN_NAME = 2
};

enum { LARGEST_MESSAGE = 1 << 30, MOST_NAMES = 1 << 20 };

struct name {
    const struct km_metric_name *metric;
    bool by_address;
};

struct reader {
    struct km_input *input;
    struct km_profile *profile;
    unsigned char *buffer;
    size_t capacity;
    struct name *names; /* the string table, which each block may extend */
    size_t name_count;
    struct pb_message result; /* of the launch in hand */
    struct km_metric *metrics;
    size_t metric_count;
    size_t *places; /* in `metrics`, by the number of a name; stale until it is seen in a launch */
    size_t place_count;
    struct km_arena scratch; /* the text of one message */
    struct km_listings listings;
    const char *process;
    uint64_t process_id;
    int device; /* of the launch before */
    size_t launches, failed_launches, other_results;
};

static bool read_size(struct reader *reader, uint32_t *size)
{
    return fread(size, sizeof *size, 1, reader->input->stream) == 1;
}

/* The buffer grows only as bytes arrive, so a false size costs nothing. */
static bool read_message(struct reader *reader, struct pb_message *message)
{
    uint32_t size;
    if (!read_size(reader, &size) || size > LARGEST_MESSAGE)
        return false;
    for (size_t got = 0; got < size || !reader->buffer;) {
        if (got == reader->capacity) {
            reader->capacity = 2 * reader->capacity + 65536;
            reader->buffer = km_resize(reader->buffer, reader->capacity, 1);
        }
        const size_t wanted = (size < reader->capacity ? size : reader->capacity) - got;
        if (fread(reader->buffer + got, 1, wanted, reader->input->stream) != wanted)
            return false;
        got += wanted;
    }
    km_arena_free(&reader->scratch);
    *message = (struct pb_message){reader->buffer, reader->buffer + size, false};
    return true;
}

static const char *text_of(struct reader *reader, struct pb_message string)
{
    return memcpy(km_arena_alloc(&reader->scratch, pb_size(string) + 1, 1), string.at,
                  pb_size(string));
}

static const char *text_field(struct reader *reader, struct pb_message message, uint32_t number)
{
    return text_of(reader, pb_find(message, number).inner);
}

/* Metrics */

/* A report can hold a metric twice, from two passes. As in NVIDIA's reader, the last counts. */
static struct km_metric *place_of(struct reader *reader, const struct km_metric_name *name)
{
    while (reader->place_count <= name->number)
        *KM_APPEND(reader->places, reader->place_count) = 0;
    size_t *place = &reader->places[name->number];
    if (*place < reader->metric_count && reader->metrics[*place].name == name)
        return &reader->metrics[*place];
    *place = reader->metric_count;
    return KM_APPEND(reader->metrics, reader->metric_count);
}

static void add_metric(struct reader *reader, const struct km_metric_name *name,
                       struct pb_message value)
{
    struct pb_field field;
    if (pb_next(&value, &field))
        *place_of(reader, name) =
            (struct km_metric){name, metric_number(field),
                               field.number == VALUE_TEXT ? text_of(reader, field.inner) : NULL};
}

/* Returns whether the metric's further instances are worth a look. */
static bool add_instance(struct reader *reader, const struct km_metric_name *parent,
                         struct pb_message instance, size_t position)
{
    const struct pb_field field = metric_field(instance, INSTANCE_ID);
    char number[32];
    const char *id = (const char *)field.inner.at;
    size_t length = pb_size(field.inner);
    if (field.number != VALUE_TEXT) {
        if (!reader->profile->keep_instances)
            return false;
        snprintf(number, sizeof number, "%.0f",
                 field.number ? metric_number(field) : (double)position);
        length = strlen(id = number);
    }
    char name[512];
    if (parent->length + length + 2 < sizeof name) {
        char *end = mempcpy(name, parent->text, parent->length);
        *end++ = '[';
        end = mempcpy(end, id, length);
        *end++ = ']';
        add_metric(reader, km_profile_metric(reader->profile, name, (size_t)(end - name)),
                   pb_find(instance, INSTANCE_VALUE).inner);
    }
    return true;
}

/* Reads either the metrics that are wanted, or the others. */
static void read_metric(struct reader *reader, struct pb_message metric, bool wanted)
{
    const uint64_t number = pb_find(metric, METRIC_NAME).value;
    if (number >= reader->name_count) /* a rule's by-product, which the table never names */
        return;
    const struct km_metric_name *name = reader->names[number].metric;
    if (wanted && reader->names[number].by_address)
        km_listings_offer(&reader->listings, name->text, metric);
    if (name->wanted != wanted)
        return;
    struct pb_field field;
    for (size_t position = 0; pb_next(&metric, &field);) {
        if (field.number == METRIC_VALUE)
            add_metric(reader, name, field.inner);
        if (field.number == METRIC_INSTANCE && !add_instance(reader, name, field.inner, position++))
            return;
    }
}

static void add_own_metric(struct reader *reader, const char *text, double value)
{
    const struct km_metric_name *name = km_profile_metric(reader->profile, text, strlen(text));
    *place_of(reader, name) = (struct km_metric){name, value};
}

static void read_code(struct reader *reader, uint64_t module, const char *mangled)
{
    double work;
    double constants;
    km_listings_locate(&reader->listings, reader->process_id, module, mangled);
    if (km_listings_split_hfma2(&reader->listings, &work, &constants)) {
        add_own_metric(reader, KM_HFMA2_WORK, work);
        add_own_metric(reader, KM_HFMA2_CONSTANTS, constants);
    }
}

/* Launches */

static void read_dimensions(struct pb_message message, int dimensions[3])
{
    for (uint32_t axis = 0; axis < 3; axis++)
        dimensions[axis] = (int)(pb_find(message, axis + 1).value & INT32_MAX);
    if (!km_known(km_volume(dimensions)))
        memset(dimensions, 0, 3 * sizeof *dimensions);
}

static void append_ranges(struct reader *reader, struct pb_message domain, uint32_t name_field,
                          FILE *path)
{
    struct pb_field range;
    while (pb_next(&domain, &range))
        if (range.number == DOMAIN_RANGE)
            fprintf(path, "/%s", text_field(reader, range.inner, name_field));
}

/* Ranges that were started and not yet ended, then those that the launching thread had pushed. */
static const char *read_ranges(struct reader *reader, struct pb_message nvtx, uint64_t thread)
{
    char *text = NULL;
    size_t size;
    FILE *path = km_checked(open_memstream(&text, &size));
    struct pb_field field;
    for (struct pb_message rest = nvtx; pb_next(&rest, &field);)
        if (field.number == NVTX_OPEN_RANGES)
            append_ranges(reader, field.inner, OPEN_NAME, path);
    for (struct pb_message rest = nvtx; pb_next(&rest, &field);) {
        struct pb_field domain;
        if (field.number == NVTX_THREAD && pb_find(field.inner, THREAD_ID).value == thread)
            while (pb_next(&field.inner, &domain))
                append_ranges(reader, domain.inner, PUSHED_NAME, path);
    }
    fclose(path);
    const char *ranges = size ? km_arena_format(&reader->scratch, "%s", text + 1) : NULL;
    free(text);
    return ranges;
}

static void complete_launch(void *context, struct km_sample *sample)
{
    struct reader *reader = context;
    for (struct pb_field field; pb_next(&reader->result, &field);)
        if (field.number == RESULT_METRIC)
            read_metric(reader, field.inner, false);
    sample->metrics = reader->metrics;
    sample->metric_count = reader->metric_count;
}

static bool read_launch(struct reader *reader, struct pb_message result)
{
    struct km_record record = km_blank_record();
    uint64_t thread = 0;
    uint64_t module = 0;
    struct pb_field field;
    reader->metric_count = 0;
    reader->result = result;
    km_listings_begin(&reader->listings);
    while (pb_next(&result, &field)) {
        if (field.number == RESULT_METRIC)
            read_metric(reader, field.inner, true);
        else if (field.number == RESULT_THREAD)
            thread = field.value;
        else if (field.number == RESULT_MANGLED)
            record.mangled = text_of(reader, field.inner);
        else if (field.number == RESULT_NAME)
            record.name = text_of(reader, field.inner);
        else if (field.number == RESULT_GRID || field.number == RESULT_BLOCK)
            read_dimensions(field.inner,
                            field.number == RESULT_GRID ? record.launch.grid : record.launch.block);
        else if (field.number == RESULT_MODULE)
            module = pb_find(field.inner, MODULE_REFERENCE).value;
        else if (field.number == RESULT_NVTX)
            record.range = read_ranges(reader, field.inner, thread);
    }
    if (result.malformed || !record.mangled)
        return false;
    read_code(reader, module, record.mangled);

    struct km_device gpu = {0};
    const struct km_sample sample = {reader->metrics, reader->metric_count, NAN, false};
    km_sample_describe(&sample, &record.launch, &gpu);
    const bool failed =
        record.launch.registers == KM_UNKNOWN && !km_known(km_sample_seconds(&sample));
    const bool inherits = !gpu.compute_capability && reader->launches;
    record.device = inherits ? reader->device : km_profile_add_gpu(reader->profile, &gpu);
    record.process = reader->process;
    record.complete = complete_launch;
    record.reader = reader;
    record.metrics = reader->metrics;
    record.metric_count = reader->metric_count;
    const struct km_kernel *kernel = km_profile_add_launch(reader->profile, &record);
    km_listings_add(&reader->listings, (size_t)(kernel - reader->profile->kernels));
    reader->device = record.device;
    reader->launches++;
    reader->failed_launches += failed;
    return true;
}

/* Blocks */

static void read_command(struct reader *reader, const char *command)
{
    const bool unflushed =
        strstr(command, "--cache-control none") || strstr(command, "--cache-control=none");
    km_profile_add_setting(reader->profile, "command", command);
    if (*command)
        km_profile_source(reader->profile)->cache = unflushed ? KM_CACHE_WARM : KM_CACHE_COLD;
}

static void read_session(struct reader *reader, struct pb_message session)
{
    struct km_profile *profile = reader->profile;
    struct pb_field field;
    while (pb_next(&session, &field)) {
        if (field.number == SESSION_VERSION)
            km_profile_add_setting(profile, text_field(reader, field.inner, 1),
                                   text_field(reader, field.inner, 2));
        if (field.number == SESSION_PROGRAM)
            km_profile_add_setting(profile, "program", text_field(reader, field.inner, 1));
        if (field.number == SESSION_COMMAND)
            read_command(reader, text_of(reader, field.inner));
        if (field.number == SESSION_SETTINGS) {
            km_profile_add_setting(profile, "clock control",
                                   text_field(reader, field.inner, SETTING_CLOCKS));
            km_profile_add_setting(profile, "replay mode",
                                   text_field(reader, field.inner, SETTING_REPLAY));
        }
    }
}

static void read_process(struct reader *reader, struct pb_message process)
{
    const char *name = basename(text_field(reader, process, PROCESS_NAME));
    const unsigned long long id = pb_find(process, PROCESS_ID).value;
    reader->process_id = id;
    reader->process =
        km_profile_text(reader->profile, km_arena_format(&reader->scratch, "%s%s[%llu]", name,
                                                         *name ? " " : "", id));
}

static void read_names(struct reader *reader, struct pb_message table)
{
    struct pb_field name;
    while (pb_next(&table, &name) && reader->name_count < MOST_NAMES) {
        const struct km_metric_name *metric =
            km_profile_metric(reader->profile, (const char *)name.inner.at, pb_size(name.inner));
        *KM_APPEND(reader->names, reader->name_count) = (struct name){
            metric, reader->profile->depth > KM_DEPTH_NONE && km_listings_want(metric->text)};
    }
}

static bool read_block(struct reader *reader)
{
    struct pb_message message;
    struct pb_field field;
    uint64_t counts[BLOCK_GRAPHS + 1] = {0};
    if (!read_message(reader, &message))
        return false;
    while (pb_next(&message, &field)) {
        if (field.number == BLOCK_SESSION)
            read_session(reader, field.inner);
        else if (field.number == BLOCK_STRINGS)
            read_names(reader, field.inner);
        else if (field.number == BLOCK_PROCESS)
            read_process(reader, field.inner);
        else if (field.number <= BLOCK_GRAPHS)
            counts[field.number] = field.value & UINT32_MAX;
    }
    reader->other_results +=
        counts[BLOCK_RANGES] + counts[BLOCK_COMMAND_LISTS] + counts[BLOCK_GRAPHS];

    uint64_t used = 0;
    bool ok = !message.malformed;
    for (uint64_t i = 0; ok && i < counts[BLOCK_SOURCES]; i++) {
        uint32_t size = 0;
        ok = read_size(reader, &size) &&
             km_modules_read(&reader->listings.modules, reader->input, size, reader->process_id);
        used += sizeof size + size;
    }
    for (uint64_t i = 0; ok && i < counts[BLOCK_RESULTS]; i++) {
        ok = read_message(reader, &message) && read_launch(reader, message);
        used += sizeof(uint32_t) + pb_size(message);
    }
    return ok && (used >= counts[BLOCK_PAYLOAD] ||
                  km_input_skip(reader->input, counts[BLOCK_PAYLOAD] - used));
}

static bool conclude(const struct reader *reader, bool whole, struct km_error *error)
{
    const char *name = reader->input->name;
    if (!reader->launches && !whole)
        return km_fail(error, "is cut or damaged before its first launch; copy the file again");
    if (!reader->launches && reader->other_results)
        return km_fail(error, "holds whole ranges or graphs, not kernels; profile with "
                              "--replay-mode kernel and --graph-profiling node");
    if (!reader->launches)
        return km_fail(error, "holds no kernel launches; check the filters that ncu was given");
    if (!whole)
        km_profile_add_gap(reader->profile, "%s is cut or damaged; its %zu whole launch%s shown",
                           name, reader->launches, reader->launches == 1 ? " is" : "es are");
    if (reader->failed_launches)
        km_profile_add_gap(reader->profile,
                           "%s: the profiler recorded nothing for %zu of its %zu launches", name,
                           reader->failed_launches, reader->launches);
    if (reader->other_results)
        km_profile_add_gap(reader->profile,
                           "%s: %zu results for whole ranges or graphs are left out", name,
                           reader->other_results);
    return true;
}

static bool read_report(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    struct reader reader = {input, profile,
                            .listings.modules = {profile, profile->file_keys.count}};
    struct pb_message header;
    km_profile_source(profile)->timing = KM_TIMING_COUNTER;
    bool whole = km_input_skip(input, 4) && read_message(&reader, &header);
    for (int next; whole && (next = getc(input->stream)) != EOF;)
        whole = ungetc(next, input->stream) != EOF && read_block(&reader);
    km_listings_finish(&reader.listings);
    free(reader.buffer);
    free(reader.names);
    free(reader.metrics);
    free(reader.places);
    km_arena_free(&reader.scratch);
    return conclude(&reader, whole, error);
}

static bool recognises(const struct km_input *input)
{
    return input->head_size >= 4 && memcmp(input->head, "NVR", 4) == 0;
}

const struct km_format km_format_ncu_report = {"Nsight Compute report", recognises, read_report};
