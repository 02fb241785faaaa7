/*
 * SQLite exports of Nsight Systems. Tables and columns come and go between versions, so a missing
 * table reads as empty and a missing column as NULL. Each table is scanned once, with no joins.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"
#include "formats/trace/database.h"
#include "formats/trace/ranges.h"
#include "model/timeline/recording.h"
#include "model/unknown.h"
#include "support/text.h"

enum { MOST_GPUS = 1024 };

/* A globalTid or globalPid has a thread in its low bits, and above those a process and a host. */
enum { ID_BITS = 24, ID_MASK = (1 << ID_BITS) - 1 };

/* Pointers by one or two numbers. */
struct map {
    struct km_index keys;
    const void **values;
};

struct reader {
    struct km_database database;
    sqlite3_stmt *row;
    struct km_profile *profile;
    struct km_arena arena;
    struct map strings, process_names, gpus;
    struct map gpus_in_process; /* by process and CUDA's number */
    struct map users;           /* by process and CUDA's number */
    struct map functions;       /* by the id of their name */
    struct km_recording recording;
    struct km_calls calls;
    size_t launches, graphs;
};

/* A process on one GPU. */
struct user {
    const char *name;
    int device;
    size_t lane;
};

struct gpu {
    struct km_device device;
    int64_t id;
};

struct function {
    uint32_t name;
    enum km_host_kind kind;
};

static void put(struct map *map, int64_t first, int64_t second, const void *value)
{
    const int64_t key[] = {first, second};
    size_t count = map->keys.count;
    if (km_index_add(&map->keys, key, sizeof key) == count)
        *KM_APPEND(map->values, count) = value;
}

static const void *get(const struct map *map, int64_t first, int64_t second)
{
    const int64_t key[] = {first, second};
    const size_t number = km_index_find(&map->keys, key, sizeof key);
    return number == KM_NOT_FOUND ? NULL : map->values[number];
}

static void free_map(struct map *map)
{
    km_index_free(&map->keys);
    free(map->values);
}

/* The columns of the row in hand, by their place in the table's list */

static bool is_null(const struct reader *reader, int column)
{
    return sqlite3_column_type(reader->row, column) == SQLITE_NULL;
}

static int64_t integer(const struct reader *reader, int column)
{
    return sqlite3_column_int64(reader->row, column);
}

static int whole(const struct reader *reader, int column, int otherwise)
{
    const int64_t value = integer(reader, column);
    return is_null(reader, column) || value < 0 || value > INT32_MAX ? otherwise : (int)value;
}

static double amount(const struct reader *reader, int column)
{
    return fmax((double)integer(reader, column), 0);
}

static const char *text(const struct reader *reader, int column)
{
    const char *value = (const char *)sqlite3_column_text(reader->row, column);
    return value ? value : "";
}

static const char *string(const struct reader *reader, int column)
{
    return is_null(reader, column) ? NULL : get(&reader->strings, integer(reader, column), 0);
}

static uint32_t process_of(const struct reader *reader, int column)
{
    return (uint32_t)((uint64_t)integer(reader, column) >> ID_BITS);
}

/* From the first two columns. An event that never ended has no length. */
static double seconds(const struct reader *reader)
{
    const int64_t start = integer(reader, 0);
    const int64_t end = integer(reader, 1);
    return is_null(reader, 0) || is_null(reader, 1) || end < start
               ? NAN
               : (double)((uint64_t)end - (uint64_t)start) / 1e9;
}

/* Tables */

static void add_string(struct reader *reader)
{
    put(&reader->strings, integer(reader, 0), 0,
        km_arena_format(&reader->arena, "%s", text(reader, 1)));
}

static void add_setting(struct reader *reader)
{
    if (strcmp(text(reader, 0), "EXPORT_PRODUCT_VERSION") == 0)
        km_profile_add_setting(reader->profile, "Nsight Systems", text(reader, 1));
}

static void add_process(struct reader *reader)
{
    put(&reader->process_names, process_of(reader, 0), 0,
        km_arena_format(&reader->arena, "%s ", basename(text(reader, 1))));
}

static void add_gpu(struct reader *reader)
{
    enum { ID, NAME, MAJOR, MINOR, SMS, HZ, BANDWIDTH, L2, MEMORY, DISCRETE };
    if (reader->gpus.keys.count == MOST_GPUS || get(&reader->gpus, integer(reader, ID), 0))
        return;
    struct gpu *added = km_arena_alloc(&reader->arena, 1, sizeof *added);
    struct km_device *gpu = &added->device;
    added->id = integer(reader, ID);
    put(&reader->gpus, added->id, 0, added);
    km_text_copy(gpu->name, sizeof gpu->name, text(reader, NAME));
    gpu->compute_capability = 10 * (whole(reader, MAJOR, 0) % 100) + whole(reader, MINOR, 0) % 10;
    gpu->sm_count = whole(reader, SMS, 0);
    gpu->sm_hz = amount(reader, HZ);
    gpu->integrated = whole(reader, DISCRETE, 1) == 0;
    gpu->dram_bandwidth = gpu->integrated ? 0 : amount(reader, BANDWIDTH);
    gpu->l2_bytes = amount(reader, L2);
    gpu->memory_bytes = amount(reader, MEMORY);
    /* The table of 2021 has kHz and MiB. */
    gpu->sm_hz *= gpu->sm_hz < 1e7 ? 1e3 : 1;
    gpu->memory_bytes *= gpu->memory_bytes < 1e7 ? 1 << 20 : 1;
    gpu->dram_bandwidth = gpu->dram_bandwidth < 1e9 ? 0 : gpu->dram_bandwidth;
}

/* CUDA_VISIBLE_DEVICES lets each process number the GPUs in its own way. */
static void add_numbering(struct reader *reader)
{
    put(&reader->gpus_in_process, integer(reader, 0), integer(reader, 1),
        get(&reader->gpus, integer(reader, 2), 0));
}

/* The first three columns are its start, end and thread. One that never ended lasts for ever. */
static void add_host(struct reader *reader, struct function function, bool any_thread, uint32_t tag)
{
    const struct km_thread thread = {
        process_of(reader, 2), any_thread ? KM_ANY_THREAD : (uint32_t)integer(reader, 2) & ID_MASK};
    const bool lasts = function.kind == KM_HOST_RANGE && is_null(reader, 1);
    const double ns = lasts ? INFINITY : fmax(1e9 * seconds(reader), 0);
    km_host_add(&reader->recording.host, thread, function.kind, function.name, integer(reader, 0),
                (int64_t)fmin(ns + 0.5, (double)KM_LONGEST_NS), tag);
}

static void add_range(struct reader *reader)
{
    enum { TYPE = 3, TEXT, TEXT_ID };
    enum { PUSHED = 59, STARTED = 60 };
    const int64_t type = integer(reader, TYPE);
    const char *name = is_null(reader, TEXT) ? string(reader, TEXT_ID) : text(reader, TEXT);
    if (!name || (type != PUSHED && type != STARTED))
        return;
    const uint32_t number = km_host_name(&reader->recording.host, name, strlen(name));
    add_host(reader, (struct function){number, KM_HOST_RANGE}, type == STARTED, 0);
}

/* A name is such as "cudaMalloc_v3020". A call with none may have been a launch. */
static struct function function_of(struct reader *reader, int column)
{
    const struct function *known = get(&reader->functions, integer(reader, column), 0);
    if (known)
        return *known;
    const char *name = string(reader, column);
    const enum km_host_kind kind = name ? km_call_kind(name) : KM_HOST_LAUNCH;
    name = name ? name : "a CUDA call";
    const char *version = strrchr(name, '_');
    const bool versioned = version && version[1] == 'v' && isdigit((unsigned char)version[2]);
    const size_t size = versioned ? (size_t)(version - name) : strlen(name);
    const struct function function = {km_host_name(&reader->recording.host, name, size), kind};
    put(&reader->functions, integer(reader, column), 0,
        km_arena_copy(&reader->arena, &function, 1, sizeof function));
    return function;
}

static void add_call(struct reader *reader)
{
    enum { NAME = 3, CORRELATION };
    add_host(reader, function_of(reader, NAME), false, (uint32_t)integer(reader, CORRELATION));
}

static void add_system_call(struct reader *reader)
{
    if (seconds(reader) >= KM_SHORT_GAP_NS / 2e9 && string(reader, 3))
        add_host(reader, function_of(reader, 3), false, 0);
}

static const struct user *user_of(struct reader *reader, uint32_t process, int64_t number)
{
    static const struct km_device unknown;
    const struct user *known = get(&reader->users, process, number);
    if (known)
        return known;
    const struct gpu *gpu = get(&reader->gpus_in_process, process & ID_MASK, number);
    gpu = gpu ? gpu : get(&reader->gpus, number, 0);
    const char *name = get(&reader->process_names, process, 0);
    const char *suffix =
        number ? km_arena_format(&reader->arena, " GPU %lld", (long long)number) : "";
    struct user *user = km_arena_alloc(&reader->arena, 1, sizeof *user);
    user->name =
        km_arena_format(&reader->arena, "%s[%u]%s", name ? name : "", process & ID_MASK, suffix);
    user->device = km_profile_add_gpu(reader->profile, gpu ? &gpu->device : &unknown);
    const char *lane =
        km_arena_format(&reader->arena, "GPU %lld", (long long)(gpu ? gpu->id : number));
    user->lane = km_recording_lane(&reader->recording, lane, KM_UNKNOWN, user->device, process);
    put(&reader->users, process, number, user);
    return user;
}

static void read_dimensions(const struct reader *reader, int column, int dimensions[3])
{
    for (int axis = 0; axis < 3; axis++)
        dimensions[axis] = whole(reader, column + axis, 0);
    if (!km_known(km_volume(dimensions)))
        memset(dimensions, 0, 3 * sizeof *dimensions);
}

static void add_kernel(struct reader *reader)
{
    enum {
        PROCESS = 2,
        DEVICE,
        CORRELATION,
        MANGLED,
        NAME,
        SHORT_NAME,
        REGISTERS,
        STATIC,
        DYNAMIC,
        CONFIG,
        GRID,
        BLOCK = GRID + 3,
        CLUSTER = BLOCK + 3
    };
    const uint32_t process = process_of(reader, PROCESS);
    const struct user *user = user_of(reader, process, integer(reader, DEVICE));
    struct km_record record = km_blank_record();
    struct km_launch *launch = &record.launch;
    record.mangled = string(reader, MANGLED);
    record.name = string(reader, is_null(reader, NAME) ? SHORT_NAME : NAME);
    record.process = user->name;
    record.device = user->device;
    record.range =
        km_calls_find(&reader->calls, process, (uint32_t)integer(reader, CORRELATION))->path;
    record.seconds = seconds(reader);
    launch->registers = whole(reader, REGISTERS, KM_UNKNOWN);
    launch->static_shared = whole(reader, STATIC, KM_UNKNOWN);
    launch->dynamic_shared = whole(reader, DYNAMIC, KM_UNKNOWN);
    if (whole(reader, CONFIG, 0)) /* 0 where the driver does not say */
        launch->shared_config = whole(reader, CONFIG, 0);
    read_dimensions(reader, GRID, launch->grid);
    read_dimensions(reader, BLOCK, launch->block);
    read_dimensions(reader, CLUSTER, launch->cluster);
    km_recording_add_kernel(&reader->recording, user->lane,
                            km_profile_add_launch(reader->profile, &record), integer(reader, 0),
                            record.seconds);
    reader->launches++;
}

/* The first four columns are its start, end, process and GPU. */
static void add_activity(struct reader *reader, enum km_activity activity)
{
    const struct user *user = user_of(reader, process_of(reader, 2), integer(reader, 3));
    km_recording_add(&reader->recording, user->lane, activity, integer(reader, 0), seconds(reader));
}

static void add_copy(struct reader *reader)
{
    /* By CUPTI's kind, from 1. Arrays are on the device, and the last three are unified memory. */
    static const enum km_direction directions[] = {
        KM_HOST_TO_DEVICE,   KM_DEVICE_TO_HOST,   KM_HOST_TO_DEVICE,   KM_DEVICE_TO_HOST,
        KM_DEVICE_TO_DEVICE, KM_DEVICE_TO_DEVICE, KM_DEVICE_TO_DEVICE, KM_DEVICE_TO_DEVICE,
        KM_HOST_TO_HOST,     KM_PEER_TO_PEER,     KM_HOST_TO_DEVICE,   KM_DEVICE_TO_HOST,
        KM_PEER_TO_PEER};
    enum { BYTES = 4, KIND, FROM, TO, PAGEABLE = 0, FIRST_UNIFIED = 11 };
    const int kind = whole(reader, KIND, 0);
    if (kind < 1 || kind > (int)KM_COUNT(directions))
        return;
    const bool pageable = kind < FIRST_UNIFIED &&
                          (whole(reader, FROM, 1) == PAGEABLE || whole(reader, TO, 1) == PAGEABLE);
    km_profile_add_transfer(reader->profile, directions[kind - 1], amount(reader, BYTES),
                            seconds(reader));
    add_activity(reader, km_transfer_activity(directions[kind - 1], pageable));
}

static void add_memset(struct reader *reader)
{
    km_profile_add_transfer(reader->profile, KM_MEMSET, amount(reader, 4), seconds(reader));
    add_activity(reader, KM_DEVICE_COPIES);
}

static void add_graph(struct reader *reader)
{
    add_activity(reader, KM_KERNELS);
    reader->graphs++;
}

struct known_table {
    const char *name;
    const char *columns; /* with a space between them */
    void (*add)(struct reader *reader);
};

/* What launches refer to, in the order in which one needs another. */
static const struct known_table context[] = {
    {"StringIds", "id value", add_string},
    {"META_DATA_EXPORT", "name value", add_setting},
    {"EXPORT_META_DATA", "name value", add_setting},
    {"PROCESSES", "globalPid name", add_process},
    {"TARGET_INFO_GPU",
     "id name computeMajor computeMinor smCount clockRate memoryBandwidth "
     "l2CacheSize totalMemory isDiscrete",
     add_gpu},
    {"TARGET_INFO_CUDA_GPU",
     "deviceId name computeCapabilityMajor computeCapabilityMinor numMultiprocessors "
     "coreClockRate globalMemoryBandwidth l2CacheSize globalMemorySize isDiscrete",
     add_gpu},
    {"TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId", add_numbering},
    {"NVTX_EVENTS", "start end globalTid eventType text textId", add_range},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", "start end globalTid nameId correlationId", add_call},
    {"OSRT_API", "start end globalTid nameId", add_system_call},
};

static const struct known_table work[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     "start end globalPid deviceId correlationId mangledName demangledName shortName "
     "registersPerThread staticSharedMemory dynamicSharedMemory sharedMemoryExecuted "
     "gridX gridY gridZ blockX blockY blockZ clusterX clusterY clusterZ",
     add_kernel},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", "start end globalPid deviceId bytes copyKind srcKind dstKind",
     add_copy},
    {"CUPTI_ACTIVITY_KIND_MEMSET", "start end globalPid deviceId bytes", add_memset},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "start end globalPid deviceId", add_graph},
};

static bool scan(struct reader *reader, const struct known_table *table, struct km_error *error)
{
    if (!km_database_select(&reader->database, table->name, table->columns, error))
        return false;
    while ((reader->row = km_database_next(&reader->database)))
        table->add(reader);
    return km_database_sound(&reader->database, error);
}

static bool read_tables(struct reader *reader, const char *name, struct km_error *error)
{
    if (km_database_has(&reader->database, "StringTable"))
        return km_fail(error, "is a profile of nvprof, which kmodel does not read; profile with "
                              "`nsys profile --export sqlite PROGRAM` or `ncu -o NAME PROGRAM`");
    if (!km_database_has(&reader->database, "StringIds"))
        return km_fail(error,
                       "is an SQLite database, but not an export of Nsight Systems; make one "
                       "with `nsys export --type sqlite FILE.nsys-rep`");
    bool ok = true;
    for (size_t i = 0; ok && i < KM_COUNT(context); i++)
        ok = scan(reader, &context[i], error);
    ok = ok && km_calls_resolve(&reader->recording.host, reader->profile, &reader->calls, error);
    for (size_t i = 0; ok && i < KM_COUNT(work); i++)
        ok = scan(reader, &work[i], error);
    if (ok && !reader->launches)
        return km_fail(error,
                       "holds no kernel launches; record them with `nsys profile --trace cuda,nvtx "
                       "--cuda-graph-trace node`, in a version of nsys that supports the driver");
    if (ok)
        km_recording_finish(&reader->recording, reader->profile);
    if (ok && reader->graphs)
        km_profile_add_gap(reader->profile,
                           "%s: the kernels inside %zu graph launches are left out; "
                           "`nsys profile --cuda-graph-trace node` records them",
                           name, reader->graphs);
    return ok;
}

static bool read_export(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    struct reader reader = {.profile = profile};
    km_profile_source(profile)->timing = KM_TIMING_TRACE;
    const bool ok = km_database_open(&reader.database, input, error) &&
                    read_tables(&reader, input->name, error);
    km_database_close(&reader.database);
    struct map *maps[] = {&reader.strings,         &reader.process_names, &reader.gpus,
                          &reader.gpus_in_process, &reader.users,         &reader.functions};
    for (size_t i = 0; i < KM_COUNT(maps); i++)
        free_map(maps[i]);
    free(reader.calls.items);
    km_recording_free(&reader.recording);
    km_arena_free(&reader.arena);
    return ok;
}

static bool recognises(const struct km_input *input)
{
    return strcmp(input->head, "SQLite format 3") == 0;
}

const struct km_format km_format_nsys = {"Nsight Systems export", recognises, read_export};
