#include "collector/inject/trace.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/cuda/cupti_api.h"
#include "collector/inject/log.h"
#include "collector/inject/nvtx.h"
#include "collector/inject/ticker.h"
#include "model/profile/profile.h"

enum { BUFFER_BYTES = 1 << 20, FLUSH_PERIOD_NS = 100000000, MOST_OFFERED_FLUSHES = 64 };
enum { LABELS = 1 << 20, OMITTED = INT32_MAX };

/* Later CUPTIs only append to these records. */
typedef CUpti_ActivityKernel8 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner;
static bool finished;
static atomic_int flush_ration = MOST_OFFERED_FLUSHES;

/* A ring of correlation ids, each above its label. A record arrives long before its slot is reused.
 */
static _Atomic uint64_t labels[LABELS];

static const enum km_direction directions[] = {
    [CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN] = KM_DIRECTIONS,
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = KM_HOST_TO_DEVICE,
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = KM_HOST_TO_DEVICE,
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = KM_DEVICE_TO_HOST,
    [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = KM_DEVICE_TO_HOST,
    [CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = KM_DEVICE_TO_DEVICE,
    [CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = KM_DEVICE_TO_DEVICE,
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = KM_DEVICE_TO_DEVICE,
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = KM_DEVICE_TO_DEVICE,
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = KM_HOST_TO_HOST,
    [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = KM_PEER_TO_PEER,
};

void km_trace_label(uint32_t correlation, unsigned range)
{
    if (range)
        labels[correlation % LABELS] = (uint64_t)correlation << 32 | range;
}

void km_trace_omit(uint32_t correlation)
{
    km_trace_label(correlation, OMITTED);
}

static unsigned label_of(uint32_t correlation)
{
    const uint64_t entry = labels[correlation % LABELS];
    return entry >> 32 == correlation ? (unsigned)entry : 0;
}

/* Nanoseconds, or -1 for work that had not ended or that CUPTI could not time. */
static int64_t duration(uint64_t start, uint64_t end)
{
    return start > 0 && end >= start ? (int64_t)(end - start) : -1;
}

static void log_kernel(FILE *log, const kernel_record *kernel)
{
    const struct km_shape shape = {
        (int)kernel->deviceId,
        label_of(kernel->correlationId),
        kernel->name ? kernel->name : "",
        {.grid = {kernel->gridX, kernel->gridY, kernel->gridZ},
         .block = {kernel->blockX, kernel->blockY, kernel->blockZ},
         .cluster = {(int)kernel->clusterX, (int)kernel->clusterY, (int)kernel->clusterZ},
         .registers = kernel->registersPerThread,
         .static_shared = kernel->staticSharedMemory,
         .dynamic_shared = kernel->dynamicSharedMemory,
         .carveout = kernel->isSharedMemoryCarveoutRequested ? kernel->sharedMemoryCarveoutRequested
                                                             : KM_UNKNOWN,
         .shared_config =
             kernel->sharedMemoryExecuted ? (int)kernel->sharedMemoryExecuted : KM_UNKNOWN}};
    if (shape.range != OMITTED)
        fprintf(log, "launch\t%zu\t%" PRId64 "\n", km_log_shape(&shape),
                duration(kernel->start, kernel->end));
}

/* Copies, peer copies and memsets name these members alike, but place them differently. */
#define LOG_TRANSFER(log, direction, record)                                                       \
    log_transfer(log, direction, (record)->bytes, duration((record)->start, (record)->end),        \
                 (record)->graphNodeId ? 0 : label_of((record)->correlationId))

static void log_transfer(FILE *log, enum km_direction direction, uint64_t bytes, int64_t ns,
                         unsigned label)
{
    if (direction != KM_DIRECTIONS && ns >= 0 && label != OMITTED)
        fprintf(log, "transfer\t%d\t%" PRIu64 "\t%" PRId64 "\n", (int)direction, bytes, ns);
}

static void log_record(FILE *log, const CUpti_Activity *record)
{
    const copy_record *copy = (const copy_record *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        log_kernel(log, (const kernel_record *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY && copy->copyKind < KM_COUNT(directions))
        LOG_TRANSFER(log, directions[copy->copyKind], copy);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        LOG_TRANSFER(log, KM_PEER_TO_PEER, (const CUpti_ActivityMemcpyPtoP4 *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        LOG_TRANSFER(log, KM_MEMSET, (const CUpti_ActivityMemset4 *)record);
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size;
    if (getpid() != owner) /* a forked child inherits the records of its parent */
        return;
    FILE *log = km_log_begin();
    CUpti_Activity *record = NULL;
    while (used > 0 && km_cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        log_record(log, record);
    km_log_end();
    free(buffer);
}

static void flush_and_unlock(uint32_t flags)
{
    if (!finished)
        km_cupti.cuptiActivityFlushAll(flags);
    finished |= flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
    pthread_mutex_unlock(&lock);
}

void km_trace_flush(void)
{
    pthread_mutex_lock(&lock);
    flush_and_unlock(0);
}

void km_trace_offer_flush(void)
{
    if (flush_ration > 0) {
        flush_ration--;
        km_trace_flush();
    }
}

void km_trace_try_flush(void)
{
    if (pthread_mutex_trylock(&lock) == 0)
        flush_and_unlock(0);
}

void km_trace_finish(void)
{
    pthread_mutex_lock(&lock);
    flush_and_unlock(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

/* CUPTI's own periodic flush hands over only full buffers, which a crash would not wait for. */
static void flush_regularly(void)
{
    km_trace_flush();
    if (flush_ration < MOST_OFFERED_FLUSHES)
        flush_ration += 4;
}

bool km_trace_start(struct km_error *error)
{
    owner = getpid();
    if (!KM_CUPTI(error, cuptiActivityRegisterCallbacks, give_buffer, take_buffer))
        return false;
    km_nvtx_guard_forks(); /* first, since a flush that a fork waits for names ranges */
    km_ticker_start(flush_regularly, FLUSH_PERIOD_NS);
    return true;
}

static bool switch_kind(CUpti_ActivityKind kind, bool on, struct km_error *error)
{
    pthread_mutex_lock(&lock);
    const bool ok = on ? KM_CUPTI(error, cuptiActivityEnable, kind)
                       : KM_CUPTI(error, cuptiActivityDisable, kind);
    pthread_mutex_unlock(&lock);
    return ok;
}

bool km_trace_kernels(bool on, struct km_error *error)
{
    return switch_kind(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, on, error);
}

bool km_trace_transfers(bool on, struct km_error *error)
{
    return switch_kind(CUPTI_ACTIVITY_KIND_MEMCPY, on, error) &&
           switch_kind(CUPTI_ACTIVITY_KIND_MEMCPY2, on, error) &&
           switch_kind(CUPTI_ACTIVITY_KIND_MEMSET, on, error);
}
