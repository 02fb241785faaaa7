/*
 * Traces of PyTorch's profiler. Events come in any order, so each is kept in a few bytes until the
 * annotations, the operators and the GPUs are known.
 */
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"
#include "formats/trace/chrome.h"
#include "formats/trace/links.h"
#include "model/timeline/recording.h"
#include "model/unknown.h"
#include "support/text.h"

enum { MOST_GPUS = 256, LONGEST_ARGUMENTS = 1 << 16 };

/* A kernel's launch, or a copy or memset. It has no padding, since it is compared as bytes. */
struct shape {
    const char *name; /* NULL for a copy or memset */
    int grid[3], block[3];
    int registers, shared, device;
    int activity;
};

struct launch {
    int64_t start, ns; /* a negative length is unknown */
    uint32_t shape, correlation;
};

/* A launch whose counters were recorded in place of its time. */
struct counted {
    struct shape shape;
    const struct km_metric *metrics;
    size_t metric_count;
};

struct reader {
    struct km_profile *profile;
    struct km_recording recording;
    struct km_calls calls;
    struct km_index shapes;
    struct km_index arguments; /* dims, types, strides and values, each ending in a NUL */
    struct km_arena arena;
    struct launch *launches;
    size_t launch_count, kernel_count;
    struct counted *counted;
    size_t counted_count;
    struct km_device *gpus; /* by id */
    int gpu_count, rank;
};

typedef const struct km_trace_object event;

static const char *text(event *object, enum km_trace_key key)
{
    return object->values[key].text;
}

static uint32_t identifier(event *object, enum km_trace_key key)
{
    return (uint32_t)strtoull(text(object, key), NULL, 10);
}

/* Events of the GPU */

static void read_dimensions(const char *list, int dimensions[3])
{
    for (int axis = 0; axis < 3; axis++) {
        char *end;
        const long value = strtol(list, &end, 10);
        dimensions[axis] = value > 0 && value <= INT32_MAX ? (int)value : 0;
        list = end + strcspn(end, ";");
        list += *list == ';';
    }
    if (!km_known(km_volume(dimensions)))
        memset(dimensions, 0, 3 * sizeof *dimensions);
}

static struct shape shape_of(struct reader *reader, event *object)
{
    struct shape shape = {
        .name = km_profile_text(reader->profile, text(object, KM_KEY_NAME)),
        .registers = km_trace_whole(object, KM_KEY_REGISTERS, KM_UNKNOWN),
        .shared = km_trace_whole(object, KM_KEY_SHARED, KM_UNKNOWN),
        .device = km_trace_whole(object, KM_KEY_DEVICE, km_trace_whole(object, KM_KEY_PROCESS, 0)),
    };
    read_dimensions(text(object, KM_KEY_GRID), shape.grid);
    read_dimensions(text(object, KM_KEY_BLOCK), shape.block);
    return shape;
}

static void add_launch(struct reader *reader, event *object, const struct shape *shape)
{
    struct launch *launch = KM_APPEND(reader->launches, reader->launch_count);
    launch->shape = (uint32_t)km_index_add(&reader->shapes, shape, sizeof *shape);
    launch->correlation = identifier(object, KM_KEY_CORRELATION);
    if (!km_trace_ns(object, KM_KEY_DURATION, &launch->ns))
        launch->ns = -1;
    /* Kineto gives a time of 0 to an event whose time it lost. */
    if (!km_trace_ns(object, KM_KEY_START, &launch->start) || (!launch->start && !launch->ns))
        launch->start = INT64_MAX;
}

static void add_kernel(struct reader *reader, event *object)
{
    const struct shape shape = shape_of(reader, object);
    add_launch(reader, object, &shape);
    reader->kernel_count++;
}

/* A name is such as "Memcpy HtoD (Pageable -> Device)", where A is an array on the device. */
static void add_transfer(struct reader *reader, event *object)
{
    static const struct {
        const char *part;
        enum km_direction direction;
    } kinds[] = {{"Memset", KM_MEMSET},       {"PtoP", KM_PEER_TO_PEER},
                 {"HtoH", KM_HOST_TO_HOST},   {"Hto", KM_HOST_TO_DEVICE},
                 {"toH", KM_DEVICE_TO_HOST},  {"toD", KM_DEVICE_TO_DEVICE},
                 {"toA", KM_DEVICE_TO_DEVICE}};
    const char *name = text(object, KM_KEY_NAME);
    const double bytes = km_trace_number(object, KM_KEY_BYTES);
    const double seconds = km_trace_number(object, KM_KEY_DURATION) / 1e6;
    size_t i = 0;
    while (i < KM_COUNT(kinds) && !strstr(name, kinds[i].part))
        i++;
    if (i == KM_COUNT(kinds))
        return;
    const struct shape shape = {
        .device = km_trace_whole(object, KM_KEY_DEVICE, km_trace_whole(object, KM_KEY_PROCESS, 0)),
        .activity = (int)km_transfer_activity(kinds[i].direction, strstr(name, "Pageable")),
    };
    km_profile_add_transfer(reader->profile, kinds[i].direction, bytes >= 0 ? bytes : NAN,
                            seconds >= 0 ? seconds : NAN);
    add_launch(reader, object, &shape);
}

/* The length of such an event is a placeholder. */
static void add_counters(struct reader *reader, event *object)
{
    struct km_metric *metrics = NULL;
    size_t count = 0;
    for (const char *at = text(object, KM_KEY_COUNTERS); *at == ';';) {
        const char *value = strchrnul(++at, ';');
        char *end = NULL;
        const double number = *value ? strtod(value + 1, &end) : NAN;
        if (end > value + 1 && isfinite(number))
            *KM_APPEND(metrics, count) = (struct km_metric){
                km_profile_metric(reader->profile, at, (size_t)(value - at)), number};
        at = *value ? strchrnul(value + 1, ';') : value;
    }
    if (count)
        *KM_APPEND(reader->counted, reader->counted_count) =
            (struct counted){shape_of(reader, object),
                             km_arena_copy(&reader->arena, metrics, count, sizeof *metrics), count};
    free(metrics);
}

/* Events of the host */

static void add_host(struct reader *reader, event *object, enum km_host_kind kind, uint32_t tag)
{
    struct km_host *host = &reader->recording.host;
    const struct km_trace_text *name = &object->values[KM_KEY_NAME];
    const struct km_thread thread = {0, identifier(object, KM_KEY_THREAD) & INT32_MAX};
    int64_t start;
    int64_t ns;
    if (km_trace_ns(object, KM_KEY_START, &start) && km_trace_ns(object, KM_KEY_DURATION, &ns) &&
        (kind != KM_HOST_FUNCTION || ns >= KM_SHORT_GAP_NS / 2))
        km_host_add(host, thread, kind, km_host_name(host, name->text, name->size), start, ns, tag);
}

static void add_call(struct reader *reader, event *object)
{
    add_host(reader, object, km_call_kind(text(object, KM_KEY_NAME)),
             identifier(object, KM_KEY_CORRELATION));
}

static void add_annotation(struct reader *reader, event *object)
{
    add_host(reader, object, KM_HOST_RANGE, 0);
}

static void add_function(struct reader *reader, event *object)
{
    add_host(reader, object, KM_HOST_FUNCTION, 0);
}

/* Old versions file annotations under operators. PyTorch's own have a # in their names. */
static void add_operator(struct reader *reader, event *object)
{
    if (strchr(text(object, KM_KEY_NAME), '#')) {
        add_annotation(reader, object);
        return;
    }
    char joined[4 * LONGEST_ARGUMENTS];
    char *end = joined;
    for (enum km_trace_key key = KM_KEY_DIMS; key <= KM_KEY_VALUES; key++) {
        const struct km_trace_text *list = &object->values[key];
        end = mempcpy(end, list->text, list->size < LONGEST_ARGUMENTS ? list->size : 0);
        *end++ = '\0';
    }
    add_host(reader, object, KM_HOST_OPERATOR,
             (uint32_t)km_index_add(&reader->arguments, joined, (size_t)(end - joined)));
}

static void add_event(struct reader *reader, event *object)
{
    static const struct {
        const char *category;
        void (*add)(struct reader *reader, event *object);
    } kinds[] = {
        {"cpu_op", add_operator},
        {"cuda_runtime", add_call},
        {"kernel", add_kernel},
        {"python_function", add_function},
        {"cuda_driver", add_call},
        {"gpu_memcpy", add_transfer},
        {"gpu_memset", add_transfer},
        {"user_annotation", add_annotation},
        {"cuda_profiler_range", add_counters},
        {"operator", add_operator},
        {"runtime", add_call},
        {"memcpy", add_transfer},
        {"memset", add_transfer},
    };
    if (!object->values[KM_KEY_DURATION].size) /* an instant, an arrow or a name */
        return;
    for (size_t i = 0; i < KM_COUNT(kinds); i++)
        if (strcasecmp(text(object, KM_KEY_CATEGORY), kinds[i].category) == 0) {
            kinds[i].add(reader, object);
            return;
        }
}

static void add_gpu(struct reader *reader, event *object)
{
    const int id = km_trace_whole(object, KM_KEY_ID, reader->gpu_count);
    reader->gpu_count += reader->gpu_count < MOST_GPUS;
    if (id >= MOST_GPUS)
        return;
    struct km_device *gpu = &reader->gpus[id];
    km_text_copy(gpu->name, sizeof gpu->name, text(object, KM_KEY_NAME));
    gpu->sm_count = km_trace_whole(object, KM_KEY_SMS, 0);
    gpu->memory_bytes = fmax(km_trace_number(object, KM_KEY_MEMORY), 0);
    /* AMD's GPUs have version numbers too, which are not compute capabilities. */
    if (km_trace_whole(object, KM_KEY_WARP, KM_WARP_THREADS) == KM_WARP_THREADS &&
        !strstr(gpu->name, "AMD") && !strstr(gpu->name, "Radeon"))
        gpu->compute_capability = 10 * (km_trace_whole(object, KM_KEY_MAJOR, 0) % 100) +
                                  km_trace_whole(object, KM_KEY_MINOR, 0) % 10;
}

static void visit(void *context, event *object)
{
    struct reader *reader = context;
    if (object->part == KM_TRACE_EVENT)
        add_event(reader, object);
    else if (object->part == KM_TRACE_GPU)
        add_gpu(reader, object);
    else
        reader->rank = km_trace_whole(object, KM_KEY_RANK, KM_UNKNOWN);
}

/* Adding it all to the profile */

static struct km_launched prepare(struct reader *reader, const void *key, int *devices)
{
    const struct shape *shape = memcpy(&(struct shape){0}, key, sizeof *shape);
    struct km_launched made = {km_blank_record(), (enum km_activity)shape->activity};
    struct km_record *record = &made.record;
    const int id = shape->device < MOST_GPUS ? shape->device : MOST_GPUS;
    char process[32];
    snprintf(process, sizeof process, "GPU %d", shape->device);
    if (!devices[id])
        devices[id] = 1 + km_profile_add_gpu(reader->profile, &reader->gpus[id]);
    record->name = shape->name;
    record->process = km_profile_text(reader->profile, process);
    record->rank = reader->rank;
    record->device = devices[id] - 1;
    memcpy(record->launch.grid, shape->grid, sizeof shape->grid);
    memcpy(record->launch.block, shape->block, sizeof shape->block);
    record->launch.registers = shape->registers;
    /* A trace has only the sum, which counts as dynamic since that may have any size. */
    record->launch.static_shared = shape->shared == KM_UNKNOWN ? KM_UNKNOWN : 0;
    record->launch.dynamic_shared = shape->shared;
    snprintf(process, sizeof process, "GPU %d", id);
    made.lane = km_recording_lane(&reader->recording, process, reader->rank, record->device, 0);
    return made;
}

static struct km_link add_to_profile(struct reader *reader, const struct launch *launch,
                                     struct km_launched *as)
{
    struct km_link link = {km_calls_find(&reader->calls, 0, launch->correlation), launch->ns,
                           launch->shape};
    const double seconds = launch->ns < 0 ? NAN : (double)launch->ns / 1e9;
    struct km_record *record = &as->record;
    if (!record->name) {
        km_recording_add(&reader->recording, as->lane, as->activity, launch->start, seconds);
        return link;
    }
    record->seconds = seconds;
    record->range = link.call->path;
    const struct km_kernel *kernel = km_profile_add_launch(reader->profile, record);
    km_recording_add_kernel(&reader->recording, as->lane, kernel, launch->start, seconds);
    link.kernel = (uint32_t)(kernel - reader->profile->kernels);
    return link;
}

static void add_launches(struct reader *reader)
{
    int devices[MOST_GPUS + 1] = {0}; /* the index in the profile plus one, by id */
    struct km_launched *shapes = km_alloc(reader->shapes.count, sizeof *shapes);
    for (size_t i = 0; i < reader->shapes.count; i++)
        shapes[i] = prepare(reader, km_index_key(&reader->shapes, i), devices);
    /* Each link takes the place of its launch. */
    _Static_assert(sizeof(struct km_link) == sizeof(struct launch), "one array holds both");
    for (size_t i = 0; i < reader->launch_count; i++) {
        const struct launch launch = reader->launches[i];
        const struct km_link link = add_to_profile(reader, &launch, &shapes[launch.shape]);
        memcpy(&reader->launches[i], &link, sizeof link);
    }
    km_recording_finish(&reader->recording, reader->profile);
    km_link_operators(&(struct km_linking){reader->profile, &reader->recording.host,
                                           &reader->arguments, &reader->calls, shapes},
                      (struct km_link *)reader->launches, reader->launch_count);
    for (size_t i = 0; i < reader->counted_count; i++) {
        struct km_record record = prepare(reader, &reader->counted[i].shape, devices).record;
        record.metrics = reader->counted[i].metrics;
        record.metric_count = reader->counted[i].metric_count;
        km_profile_add_launch(reader->profile, &record);
    }
    free(shapes);
}

static bool conclude(struct reader *reader, const struct km_input *input, bool cut,
                     struct km_error *error)
{
    const size_t count = reader->kernel_count + reader->counted_count;
    if (!count && cut)
        return km_fail(error, "is cut before its first kernel; copy the file again");
    if (!count)
        return km_fail(error, "is a trace with no CUDA kernels; give PyTorch's profiler "
                              "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]");
    if (!km_calls_resolve(&reader->recording.host, reader->profile, &reader->calls, error))
        return false;
    add_launches(reader);
    if (cut && !input->damage)
        km_profile_add_gap(reader->profile, "%s is cut; its %zu whole launch%s shown", input->name,
                           count, count == 1 ? " is" : "es are");
    return true;
}

static bool read_trace(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    struct reader reader = {profile, .rank = KM_UNKNOWN};
    bool cut = false;
    reader.gpus = km_alloc(MOST_GPUS + 1, sizeof *reader.gpus);
    km_profile_source(profile)->timing = KM_TIMING_TRACE;
    const bool ok = km_input_as_text(input, error) &&
                    km_trace_stream(input->stream, visit, &reader, &cut, error) &&
                    conclude(&reader, input, cut, error);
    free(reader.gpus);
    free(reader.launches);
    free(reader.counted);
    free(reader.calls.items);
    km_index_free(&reader.shapes);
    km_index_free(&reader.arguments);
    km_arena_free(&reader.arena);
    km_recording_free(&reader.recording);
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
