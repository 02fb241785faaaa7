/*
 * SQLite exports of Nsight Systems. Tables and columns come and go between versions, so a missing
 * table reads as empty and a missing column as NULL. Each table is scanned once, with no joins.
 */
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"
#include "formats/trace/ranges.h"
#include "support/text.h"

enum { MOST_PIPED_BYTES = 1 << 30, LONGEST_VALUE = 16 << 20, MOST_GPUS = 1024 };

/* A globalTid or globalPid has a thread in its low bits, and above those a process and a host. */
enum { ID_BITS = 24, ID_MASK = (1 << ID_BITS) - 1 };

/* Pointers by one or two numbers. */
struct map {
    struct km_index keys;
    const void **values;
};

struct reader {
    sqlite3 *database;
    sqlite3_stmt *row;
    struct km_profile *profile;
    struct km_arena arena;
    struct map strings, process_names, gpus;
    struct map gpus_in_process; /* by process and CUDA's number */
    struct map users;           /* by process and CUDA's number */
    struct km_ranges ranges;
    size_t launches, graphs;
};

/* A process on one GPU. */
struct user {
    const char *name;
    int device;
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
    struct km_device *gpu = km_arena_alloc(&reader->arena, 1, sizeof *gpu);
    km_text_copy(gpu->name, sizeof gpu->name, text(reader, NAME));
    gpu->compute_capability = 10 * (whole(reader, MAJOR, 0) % 100) + whole(reader, MINOR, 0) % 10;
    gpu->sm_count = whole(reader, SMS, 0);
    gpu->sm_hz = amount(reader, HZ);
    gpu->integrated = whole(reader, DISCRETE, 1) == 0;
    gpu->dram_bandwidth = gpu->integrated ? 0 : amount(reader, BANDWIDTH);
    gpu->l2_bytes = amount(reader, L2);
    gpu->memory_bytes = amount(reader, MEMORY);
    put(&reader->gpus, integer(reader, ID), 0, gpu);
}

/* CUDA_VISIBLE_DEVICES lets each process number the GPUs in its own way. */
static void add_numbering(struct reader *reader)
{
    put(&reader->gpus_in_process, integer(reader, 0), integer(reader, 1),
        get(&reader->gpus, integer(reader, 2), 0));
}

static void add_range(struct reader *reader)
{
    enum { START, END, TYPE, THREAD, TEXT, TEXT_ID };
    enum { PUSHED = 59, STARTED = 60 };
    const int64_t type = integer(reader, TYPE);
    const char *name = is_null(reader, TEXT) ? string(reader, TEXT_ID) : text(reader, TEXT);
    if (!name || (type != PUSHED && type != STARTED))
        return;
    *KM_APPEND(reader->ranges.ranges, reader->ranges.range_count) = (struct km_range){
        .start = (double)integer(reader, START),
        .end = is_null(reader, END) ? INFINITY : (double)integer(reader, END),
        .name = km_profile_text(reader->profile, name),
        .process = process_of(reader, THREAD),
        .thread = type == PUSHED ? (uint32_t)integer(reader, THREAD) & ID_MASK : KM_ANY_THREAD,
    };
}

static void add_call(struct reader *reader)
{
    enum { START, THREAD, CORRELATION, NAME };
    if (!reader->ranges.range_count) /* calls serve only to find a kernel's ranges */
        return;
    const char *name = string(reader, NAME);
    if (!name || strstr(name, "Launch"))
        *KM_APPEND(reader->ranges.calls, reader->ranges.call_count) = (struct km_call){
            .time = (double)integer(reader, START),
            .process = process_of(reader, THREAD),
            .thread = (uint32_t)integer(reader, THREAD) & ID_MASK,
            .correlation = (uint32_t)integer(reader, CORRELATION),
        };
}

static const struct user *user_of(struct reader *reader, uint32_t process, int64_t number)
{
    static const struct km_device unknown;
    const struct user *known = get(&reader->users, process, number);
    if (known)
        return known;
    const struct km_device *gpu = get(&reader->gpus_in_process, process & ID_MASK, number);
    gpu = gpu ? gpu : get(&reader->gpus, number, 0);
    const char *name = get(&reader->process_names, process, 0);
    const char *suffix =
        number ? km_arena_format(&reader->arena, " GPU %lld", (long long)number) : "";
    struct user *user = km_arena_alloc(&reader->arena, 1, sizeof *user);
    user->name =
        km_arena_format(&reader->arena, "%s[%u]%s", name ? name : "", process & ID_MASK, suffix);
    user->device = km_profile_add_gpu(reader->profile, gpu ? gpu : &unknown);
    put(&reader->users, process, number, user);
    return user;
}

static void read_dimensions(const struct reader *reader, int column, int dimensions[3])
{
    for (int axis = 0; axis < 3; axis++)
        dimensions[axis] = whole(reader, column + axis, 0);
    if (isnan(km_volume(dimensions)))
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
    record.range = km_ranges_of(&reader->ranges, process, (uint32_t)integer(reader, CORRELATION));
    record.seconds = seconds(reader);
    launch->registers = whole(reader, REGISTERS, KM_UNKNOWN);
    launch->static_shared = whole(reader, STATIC, KM_UNKNOWN);
    launch->dynamic_shared = whole(reader, DYNAMIC, KM_UNKNOWN);
    if (whole(reader, CONFIG, 0)) /* 0 where the driver does not say */
        launch->shared_config = whole(reader, CONFIG, 0);
    read_dimensions(reader, GRID, launch->grid);
    read_dimensions(reader, BLOCK, launch->block);
    read_dimensions(reader, CLUSTER, launch->cluster);
    km_profile_add_launch(reader->profile, &record);
    reader->launches++;
}

static void add_copy(struct reader *reader)
{
    /* By CUPTI's kind, from 1. Arrays are on the device, and the last three are unified memory. */
    static const enum km_direction directions[] = {
        KM_HOST_TO_DEVICE,   KM_DEVICE_TO_HOST,   KM_HOST_TO_DEVICE,   KM_DEVICE_TO_HOST,
        KM_DEVICE_TO_DEVICE, KM_DEVICE_TO_DEVICE, KM_DEVICE_TO_DEVICE, KM_DEVICE_TO_DEVICE,
        KM_HOST_TO_HOST,     KM_PEER_TO_PEER,     KM_HOST_TO_DEVICE,   KM_DEVICE_TO_HOST,
        KM_PEER_TO_PEER};
    const int kind = whole(reader, 3, 0);
    if (kind >= 1 && kind <= (int)KM_COUNT(directions))
        km_profile_add_transfer(reader->profile, directions[kind - 1], amount(reader, 2),
                                seconds(reader));
}

static void add_memset(struct reader *reader)
{
    km_profile_add_transfer(reader->profile, KM_MEMSET, amount(reader, 2), seconds(reader));
}

static void add_graph(struct reader *reader)
{
    reader->graphs++;
}

struct table {
    const char *name;
    const char *columns; /* with a space between them */
    void (*add)(struct reader *reader);
};

/* What launches refer to, in the order in which one needs another. */
static const struct table context[] = {
    {"StringIds", "id value", add_string},
    {"META_DATA_EXPORT", "name value", add_setting},
    {"EXPORT_META_DATA", "name value", add_setting},
    {"PROCESSES", "globalPid name", add_process},
    {"TARGET_INFO_GPU",
     "id name computeMajor computeMinor smCount clockRate memoryBandwidth "
     "l2CacheSize totalMemory isDiscrete",
     add_gpu},
    {"TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId", add_numbering},
    {"NVTX_EVENTS", "start end eventType globalTid text textId", add_range},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", "start globalTid correlationId nameId", add_call},
};

static const struct table work[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     "start end globalPid deviceId correlationId mangledName demangledName shortName "
     "registersPerThread staticSharedMemory dynamicSharedMemory sharedMemoryExecuted "
     "gridX gridY gridZ blockX blockY blockZ clusterX clusterY clusterZ",
     add_kernel},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", "start end bytes copyKind", add_copy},
    {"CUPTI_ACTIVITY_KIND_MEMSET", "start end bytes", add_memset},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "start", add_graph},
};

/* The database */

/* Views do not count, since one may compute without end. With a NULL column, asks for the table. */
static bool exists(const struct reader *reader, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(reader->database, NULL, table, column, NULL, NULL, NULL,
                                         NULL, NULL) == SQLITE_OK;
}

static bool damaged(const struct reader *reader, struct km_error *error)
{
    return km_fail(error,
                   "SQLite cannot read it (%s); export it again with `nsys export --type sqlite`",
                   sqlite3_errmsg(reader->database));
}

static bool scan(struct reader *reader, const struct table *table, struct km_error *error)
{
    if (!exists(reader, table->name, NULL))
        return true;
    char *columns = km_arena_format(&reader->arena, "%s", table->columns);
    const char *list = NULL;
    for (const char *column; (column = strsep(&columns, " "));)
        list = km_arena_format(&reader->arena,
                               exists(reader, table->name, column) ? "%s%s[%s]" : "%s%sNULL",
                               list ? list : "", list ? "," : "", column);
    const char *query = km_arena_format(&reader->arena, "SELECT %s FROM %s", list, table->name);
    int status = sqlite3_prepare_v2(reader->database, query, -1, &reader->row, NULL);
    while (reader->row && (status = sqlite3_step(reader->row)) == SQLITE_ROW)
        table->add(reader);
    const bool ok = status == SQLITE_DONE || damaged(reader, error);
    sqlite3_finalize(reader->row);
    return ok;
}

/* SQLite needs to seek, so what was piped or compressed is read into memory. */
static bool load(struct km_input *input, char **image, size_t *size, struct km_error *error)
{
    for (size_t room = KM_HEAD_BYTES; room <= MOST_PIPED_BYTES; room *= 2) {
        *image = km_resize(*image, room + 1, 1);
        *size += fread(*image + *size, 1, room + 1 - *size, input->stream);
        if (*size <= room)
            return true;
    }
    return km_fail(error,
                   "is larger than the limit of %d MiB for an export that is piped or "
                   "compressed; give it as a plain file",
                   MOST_PIPED_BYTES >> 20);
}

static bool open_database(struct reader *reader, struct km_input *input, char **image,
                          struct km_error *error)
{
    size_t size = 0;
    if (!input->path && !load(input, image, &size, error))
        return false;
    /* A path must not read as a URI. */
    const char *path = !input->path ? ":memory:"
                                    : km_arena_format(&reader->arena, "%s%s",
                                                      *input->path == '/' ? "" : "./", input->path);
    int status =
        sqlite3_open_v2(path, &reader->database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    if (status == SQLITE_OK && *image)
        status = sqlite3_deserialize(reader->database, "main", (unsigned char *)*image,
                                     (int64_t)size, (int64_t)size, SQLITE_DESERIALIZE_READONLY);
    if (status != SQLITE_OK)
        return damaged(reader, error);
    sqlite3_limit(reader->database, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_drop_modules(reader->database, NULL);
    return sqlite3_exec(reader->database,
                        "PRAGMA trusted_schema=OFF; PRAGMA cell_size_check=ON; "
                        "SELECT count(*) FROM sqlite_master",
                        NULL, NULL, NULL) == SQLITE_OK ||
           damaged(reader, error);
}

static bool read_tables(struct reader *reader, const char *name, struct km_error *error)
{
    if (exists(reader, "StringTable", NULL))
        return km_fail(error, "is a profile of nvprof, which kmodel does not read; profile with "
                              "`nsys profile --export sqlite PROGRAM` or `ncu -o NAME PROGRAM`");
    if (!exists(reader, "StringIds", NULL))
        return km_fail(error,
                       "is an SQLite database, but not an export of Nsight Systems; make one "
                       "with `nsys export --type sqlite FILE.nsys-rep`");
    bool ok = true;
    for (size_t i = 0; ok && i < KM_COUNT(context); i++)
        ok = scan(reader, &context[i], error);
    ok = ok && km_ranges_resolve(&reader->ranges, reader->profile, error);
    for (size_t i = 0; ok && i < KM_COUNT(work); i++)
        ok = scan(reader, &work[i], error);
    if (ok && !reader->launches)
        return km_fail(error,
                       "holds no kernel launches; record them with `nsys profile --trace cuda,nvtx "
                       "--cuda-graph-trace node`, in a version of nsys that supports the driver");
    if (ok && reader->graphs)
        km_profile_add_note(reader->profile,
                            "%s: the kernels inside %zu graph launches are left out; "
                            "`nsys profile --cuda-graph-trace node` records them",
                            name, reader->graphs);
    return ok;
}

static bool read_export(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    struct reader reader = {.profile = profile};
    char *image = NULL;
    km_profile_source(profile)->timing = KM_TIMING_TRACE;
    const bool ok =
        open_database(&reader, input, &image, error) && read_tables(&reader, input->name, error);
    sqlite3_close(reader.database);
    free(image);
    struct map *maps[] = {&reader.strings, &reader.process_names, &reader.gpus,
                          &reader.gpus_in_process, &reader.users};
    for (size_t i = 0; i < KM_COUNT(maps); i++)
        free_map(maps[i]);
    km_ranges_free(&reader.ranges);
    km_arena_free(&reader.arena);
    return ok;
}

static bool recognises(const struct km_input *input)
{
    return strcmp(input->head, "SQLite format 3") == 0;
}

const struct km_format km_format_nsys = {"Nsight Systems export", recognises, read_export};
