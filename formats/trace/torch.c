/*
 * Traces of PyTorch's profiler: Chrome's trace format, read as a stream. Events come in any order,
 * so each launch is kept in a few bytes until the annotations and the GPUs are known.
 */
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "formats/format.h"
#include "formats/trace/ranges.h"
#include "support/text.h"

enum { CHUNK_BYTES = 1 << 18, LONGEST_VALUE = 16 << 20, DEEPEST = 64, MOST_GPUS = 256 };

/* The keys that are read. A dimension takes three places among an object's numbers. */
enum key {
    OTHER,
    EVENTS,
    GPUS,
    JOB,
    ARGS,
    CATEGORY,
    NAME,
    PROCESS,
    THREAD,
    START,
    DURATION,
    DEVICE,
    CORRELATION,
    REGISTERS,
    SHARED,
    BYTES,
    RANK,
    GPU_ID,
    MAJOR,
    MINOR,
    SMS,
    MEMORY,
    WARP,
    GRID,
    BLOCK = GRID + 3,
    KEYS = BLOCK + 3
};

/* Where the parser is. */
enum place {
    ELSEWHERE,
    OUTSIDE,
    ROOT,
    EVENT_LIST,
    EVENT,
    EVENT_ARGS,
    DIMENSIONS,
    GPU_LIST,
    GPU,
    JOB_INFO
};

#define KEY(text, key)                                                                             \
    {                                                                                              \
        text, sizeof(text) - 1, key                                                                \
    }

static const struct spelling {
    const char *text;
    size_t length;
    enum key key;
} *const spellings[JOB_INFO + 1] = {
    [ROOT] = (const struct spelling[]){KEY("traceEvents", EVENTS),
                                       KEY("deviceProperties", GPUS),
                                       KEY("computeProperties", GPUS),
                                       KEY("distributedInfo", JOB),
                                       {0}},
    [EVENT] = (const struct spelling[]){KEY("cat", CATEGORY),
                                        KEY("name", NAME),
                                        KEY("pid", PROCESS),
                                        KEY("tid", THREAD),
                                        KEY("ts", START),
                                        KEY("dur", DURATION),
                                        KEY("args", ARGS),
                                        {0}},
    [EVENT_ARGS] = (const struct spelling[]){KEY("device", DEVICE),
                                             KEY("correlation", CORRELATION),
                                             KEY("registers per thread", REGISTERS),
                                             KEY("shared memory", SHARED),
                                             KEY("bytes", BYTES),
                                             KEY("grid", GRID),
                                             KEY("block", BLOCK),
                                             {0}},
    [GPU] = (const struct spelling[]){KEY("id", GPU_ID),
                                      KEY("name", NAME),
                                      KEY("computeMajor", MAJOR),
                                      KEY("computeMinor", MINOR),
                                      KEY("major", MAJOR),
                                      KEY("minor", MINOR),
                                      KEY("numSms", SMS),
                                      KEY("totalGlobalMem", MEMORY),
                                      KEY("warpSize", WARP),
                                      {0}},
    [JOB_INFO] = (const struct spelling[]){KEY("rank", RANK), {0}},
};

/* What an object or array is, by where it stands. */
static const struct {
    enum place parent;
    enum key key;
    bool is_array;
    enum place place;
} nesting[] = {
    {EVENT_LIST, OTHER, false, EVENT},    {EVENT, ARGS, false, EVENT_ARGS},
    {EVENT_ARGS, GRID, true, DIMENSIONS}, {EVENT_ARGS, BLOCK, true, DIMENSIONS},
    {OUTSIDE, OTHER, false, ROOT},        {OUTSIDE, OTHER, true, EVENT_LIST},
    {ROOT, EVENTS, true, EVENT_LIST},     {ROOT, GPUS, true, GPU_LIST},
    {ROOT, JOB, false, JOB_INFO},         {GPU_LIST, OTHER, false, GPU},
};

/* It has no padding, since it is compared as bytes. */
struct shape {
    const char *name;
    int grid[3], block[3];
    int registers, shared, device, unused;
};

struct launch {
    double microseconds;
    uint32_t shape, correlation;
};

enum { LONGEST_NUMBER = 32 };

struct reader {
    struct km_profile *profile;
    enum place places[DEEPEST + 1];
    int depth;
    enum key key;
    int axis;
    bool heard;    /* the parser has met a value since this was cleared */
    bool too_deep; /* it met more nesting than the limit */

    /* The event or GPU in hand. Few events matter, so numbers stay text until they are needed. */
    char numbers[KEYS][LONGEST_NUMBER];
    char category[LONGEST_NUMBER];
    char *name;

    struct km_index shapes;
    struct launch *launches;
    size_t launch_count;
    struct km_ranges ranges;
    struct km_device *gpus; /* by id */
    int gpu_count, rank;
};

static double number(const struct reader *reader, int key)
{
    char *end;
    const double value = strtod(reader->numbers[key], &end);
    return end > reader->numbers[key] && !*end && isfinite(value) ? value : NAN;
}

static int whole(const struct reader *reader, int key, int otherwise)
{
    const double value = number(reader, key);
    return value >= 0 && value <= INT32_MAX ? (int)value : otherwise;
}

static uint32_t identifier(const struct reader *reader, int key)
{
    return (uint32_t)strtoull(reader->numbers[key], NULL, 10);
}

/* Events */

static void add_kernel(struct reader *reader, double microseconds)
{
    struct shape shape = {
        .name = km_profile_text(reader->profile, *reader->name ? reader->name : NULL),
        .registers = whole(reader, REGISTERS, KM_UNKNOWN),
        .shared = whole(reader, SHARED, KM_UNKNOWN),
        .device = whole(reader, DEVICE, whole(reader, PROCESS, 0)),
    };
    for (int axis = 0; axis < 3; axis++) {
        shape.grid[axis] = whole(reader, GRID + axis, 0);
        shape.block[axis] = whole(reader, BLOCK + axis, 0);
    }
    *KM_APPEND(reader->launches, reader->launch_count) =
        (struct launch){microseconds, (uint32_t)km_index_add(&reader->shapes, &shape, sizeof shape),
                        identifier(reader, CORRELATION)};
}

/* A name is such as "Memcpy HtoD (Pageable -> Device)", where A is an array on the device. */
static void add_transfer(struct reader *reader, double microseconds)
{
    static const struct {
        const char *part;
        enum km_direction direction;
    } kinds[] = {{"Memset", KM_MEMSET},       {"PtoP", KM_PEER_TO_PEER},
                 {"HtoH", KM_HOST_TO_HOST},   {"Hto", KM_HOST_TO_DEVICE},
                 {"toH", KM_DEVICE_TO_HOST},  {"toD", KM_DEVICE_TO_DEVICE},
                 {"toA", KM_DEVICE_TO_DEVICE}};
    const double bytes = number(reader, BYTES);
    for (size_t i = 0; i < KM_COUNT(kinds); i++)
        if (strstr(reader->name, kinds[i].part)) {
            km_profile_add_transfer(reader->profile, kinds[i].direction, bytes >= 0 ? bytes : NAN,
                                    microseconds >= 0 ? microseconds / 1e6 : NAN);
            return;
        }
}

static void add_call(struct reader *reader, double microseconds)
{
    (void)microseconds;
    const double time = number(reader, START);
    if (!isnan(time))
        *KM_APPEND(reader->ranges.calls, reader->ranges.call_count) =
            (struct km_call){.time = time,
                             .thread = identifier(reader, THREAD) & INT32_MAX,
                             .correlation = identifier(reader, CORRELATION)};
}

static void add_annotation(struct reader *reader, double microseconds)
{
    const double start = number(reader, START);
    if (!isnan(start + microseconds))
        *KM_APPEND(reader->ranges.ranges, reader->ranges.range_count) = (struct km_range){
            start, start + microseconds, km_profile_text(reader->profile, reader->name),
            .thread = identifier(reader, THREAD) & INT32_MAX};
}

static void end_event(struct reader *reader)
{
    /* Old versions file annotations under operators. PyTorch's own have a # in their names. */
    static const struct {
        const char *category, *in_name;
        void (*add)(struct reader *reader, double microseconds);
    } kinds[] = {
        {"cpu_op", "#", add_annotation},
        {"operator", "#", add_annotation},
        {"kernel", "", add_kernel},
        {"cuda_runtime", "Launch", add_call},
        {"runtime", "Launch", add_call},
        {"cuda_driver", "Launch", add_call},
        {"gpu_memcpy", "", add_transfer},
        {"memcpy", "", add_transfer},
        {"gpu_memset", "", add_transfer},
        {"memset", "", add_transfer},
        {"user_annotation", "", add_annotation},
    };
    if (!*reader->numbers[DURATION]) /* an instant, an arrow or a name */
        return;
    for (size_t i = 0; i < KM_COUNT(kinds); i++)
        if (strcasecmp(reader->category, kinds[i].category) == 0) {
            if (strstr(reader->name, kinds[i].in_name))
                kinds[i].add(reader, number(reader, DURATION));
            return;
        }
}

static void end_gpu(struct reader *reader)
{
    const int id = whole(reader, GPU_ID, reader->gpu_count);
    reader->gpu_count += reader->gpu_count < MOST_GPUS;
    if (id >= MOST_GPUS)
        return;
    struct km_device *gpu = &reader->gpus[id];
    km_text_copy(gpu->name, sizeof gpu->name, reader->name);
    gpu->sm_count = whole(reader, SMS, 0);
    gpu->memory_bytes = fmax(number(reader, MEMORY), 0);
    /* AMD's GPUs have version numbers too, which are not compute capabilities. */
    if (whole(reader, WARP, KM_WARP_THREADS) == KM_WARP_THREADS && !strstr(gpu->name, "AMD") &&
        !strstr(gpu->name, "Radeon"))
        gpu->compute_capability =
            10 * (whole(reader, MAJOR, 0) % 100) + whole(reader, MINOR, 0) % 10;
}

/* What the parser calls. Each returns whether to go on. */

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct reader *reader = context;
    const struct spelling *spelling = spellings[reader->places[reader->depth]];
    while (spelling && spelling->text &&
           (spelling->length != length || memcmp(spelling->text, text, length) != 0))
        spelling++;
    reader->key = spelling ? spelling->key : OTHER;
    reader->heard = true;
    return true;
}

static void copy_short(char field[LONGEST_NUMBER], const char *text, size_t length)
{
    length = length < LONGEST_NUMBER ? length : 0;
    memcpy(field, text, length);
    field[length] = '\0';
}

static int on_number(void *context, const char *text, size_t length)
{
    struct reader *reader = context;
    reader->heard = true;
    if (reader->places[reader->depth] == DIMENSIONS) {
        if (reader->axis < 3)
            copy_short(reader->numbers[(int)reader->key + reader->axis++], text, length);
    } else if (reader->key > NAME) {
        copy_short(reader->numbers[reader->key], text, length);
    }
    return true;
}

static int on_string(void *context, const unsigned char *bytes, size_t length)
{
    struct reader *reader = context;
    const char *text = (const char *)bytes;
    if (reader->key == CATEGORY)
        copy_short(reader->category, text, length);
    if (reader->key == NAME) {
        reader->name = km_resize(reader->name, length + 1, 1);
        *(char *)mempcpy(reader->name, text, length) = '\0';
    }
    return on_number(context, text, length);
}

static int on_start(struct reader *reader, bool is_array)
{
    const enum place parent = reader->places[reader->depth];
    enum place place = ELSEWHERE;
    reader->too_deep = reader->depth == DEEPEST;
    if (reader->too_deep)
        return false;
    for (size_t i = 0; i < KM_COUNT(nesting) && parent != ELSEWHERE && place == ELSEWHERE; i++)
        if (nesting[i].parent == parent && nesting[i].key == reader->key &&
            nesting[i].is_array == is_array)
            place = nesting[i].place;
    if (place == EVENT || place == GPU) {
        for (int key = 0; key < KEYS; key++)
            *reader->numbers[key] = '\0';
        *reader->category = *reader->name = '\0';
    }
    reader->places[++reader->depth] = place;
    reader->key = place == DIMENSIONS ? reader->key : OTHER;
    reader->axis = 0;
    reader->heard = true;
    return true;
}

static int on_object(void *context)
{
    return on_start(context, false);
}

static int on_array(void *context)
{
    return on_start(context, true);
}

static int on_end(void *context)
{
    struct reader *reader = context;
    const enum place place = reader->places[reader->depth--];
    if (place == EVENT)
        end_event(reader);
    else if (place == GPU)
        end_gpu(reader);
    else if (place == JOB_INFO)
        reader->rank = whole(reader, RANK, KM_UNKNOWN);
    reader->key = OTHER;
    return true;
}

/* The file */

static bool explain(const struct reader *reader, yajl_handle parser, size_t offset,
                    struct km_error *error)
{
    offset += yajl_get_bytes_consumed(parser);
    if (reader->too_deep)
        return km_fail(error, "byte %zu: its JSON is nested deeper than the limit of %d", offset,
                       DEEPEST);
    unsigned char *reason = yajl_get_error(parser, 0, NULL, 0);
    km_fail(error, "byte %zu: its JSON is broken (%.*s); export the trace again", offset,
            (int)strcspn((char *)reason, ".\n"), reason);
    yajl_free_error(parser, reason);
    return false;
}

static bool parse(struct reader *reader, FILE *stream, struct km_error *error)
{
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_end};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, reader);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    unsigned char *chunk = km_alloc(CHUNK_BYTES, 1);
    size_t heard_at = 0;
    bool ok = true;
    for (size_t offset = 0, size; ok && (size = fread(chunk, 1, CHUNK_BYTES, stream));
         offset += size) {
        reader->heard = false;
        ok = yajl_parse(parser, chunk, size) == yajl_status_ok ||
             explain(reader, parser, offset, error);
        heard_at = reader->heard ? offset : heard_at;
        if (ok && offset - heard_at >= LONGEST_VALUE)
            ok = km_fail(error, "byte %zu: a value is longer than the limit of %d MiB", heard_at,
                         LONGEST_VALUE >> 20);
    }
    free(chunk);
    yajl_free(parser);
    return ok;
}

static struct km_record record_of(struct reader *reader, const struct shape *shape, int *devices)
{
    struct km_record record = km_blank_record();
    const int id = shape->device < MOST_GPUS ? shape->device : MOST_GPUS;
    char process[32];
    snprintf(process, sizeof process, "GPU %d", shape->device);
    if (!devices[id])
        devices[id] = 1 + km_profile_add_gpu(reader->profile, &reader->gpus[id]);
    record.name = shape->name;
    record.process = km_profile_text(reader->profile, process);
    record.rank = reader->rank;
    record.device = devices[id] - 1;
    if (km_volume(shape->grid) > 0)
        memcpy(record.launch.grid, shape->grid, sizeof shape->grid);
    if (km_volume(shape->block) > 0)
        memcpy(record.launch.block, shape->block, sizeof shape->block);
    record.launch.registers = shape->registers;
    /* A trace has only the sum, which counts as dynamic since that may have any size. */
    record.launch.static_shared = shape->shared == KM_UNKNOWN ? KM_UNKNOWN : 0;
    record.launch.dynamic_shared = shape->shared;
    return record;
}

static void add_launches(struct reader *reader)
{
    int devices[MOST_GPUS + 1] = {0}; /* the index in the profile plus one, by id */
    struct km_record *records = km_alloc(reader->shapes.count, sizeof *records);
    for (size_t i = 0; i < reader->shapes.count; i++) {
        struct shape shape;
        memcpy(&shape, km_index_key(&reader->shapes, i), sizeof shape);
        records[i] = record_of(reader, &shape, devices);
    }
    for (size_t i = 0; i < reader->launch_count; i++) {
        const struct launch *launch = &reader->launches[i];
        struct km_record *record = &records[launch->shape];
        record->seconds = launch->microseconds / 1e6;
        record->range = km_ranges_of(&reader->ranges, 0, launch->correlation);
        km_profile_add_launch(reader->profile, record);
    }
    free(records);
}

static bool conclude(struct reader *reader, const struct km_input *input, struct km_error *error)
{
    if (!reader->launch_count && reader->depth)
        return km_fail(error, "is cut before its first kernel; copy the file again");
    if (!reader->launch_count)
        return km_fail(error, "is a trace with no CUDA kernels; give PyTorch's profiler "
                              "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]");
    if (!km_ranges_resolve(&reader->ranges, reader->profile, error))
        return false;
    add_launches(reader);
    if (reader->depth && !input->damage)
        km_profile_add_note(reader->profile, "%s is cut; its %zu whole launch%s shown", input->name,
                            reader->launch_count, reader->launch_count == 1 ? " is" : "es are");
    return true;
}

static bool read_trace(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    struct reader reader = {profile, {OUTSIDE}, .rank = KM_UNKNOWN};
    reader.name = km_alloc(1, 1);
    reader.gpus = km_alloc(MOST_GPUS + 1, sizeof *reader.gpus);
    km_profile_source(profile)->timing = KM_TIMING_TRACE;
    const bool ok = km_input_as_text(input, error) && parse(&reader, input->stream, error) &&
                    conclude(&reader, input, error);
    free(reader.name);
    free(reader.gpus);
    free(reader.launches);
    km_index_free(&reader.shapes);
    km_ranges_free(&reader.ranges);
    return ok;
}

static bool recognises(const struct km_input *input)
{
    if (km_input_starts_object(input))
        return km_input_mentions(input, "\"traceEvents\"") ||
               km_input_mentions(input, "\"deviceProperties\"");
    return input->head[strspn(input->head, " \t\r\n\xef\xbb\xbf")] == '[' &&
           km_input_mentions(input, "\"ph\"");
}

const struct km_format km_format_torch_trace = {"PyTorch trace", recognises, read_trace};
