#include "collector/inject/trace.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/cuda/cupti_api.h"
#include "collector/inject/guard.h"
#include "collector/inject/nvtx.h"
#include "collector/inject/thread.h"
#include "model/profile/profile.h"

enum { BUFFER_BYTES = 1 << 20, MOST_OFFERED_FLUSHES = 64 };
enum { LABELS = 1 << 20, OMITTED = INT32_MAX };

/* Later CUPTIs only append to these records. */
typedef CUpti_ActivityKernel8 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum km_tracing tracing;
static pid_t owner;
static bool finished;
static _Thread_local bool forking;
static _Atomic uint32_t held_from; /* the correlation id of the launch that is being counted */
static atomic_bool held;
static atomic_int flush_ration = MOST_OFFERED_FLUSHES;

/* A ring by correlation id. A record arrives long before its slot is used again. */
static struct {
    _Atomic uint64_t range; /* below its correlation id */
    struct km_quota *_Atomic quota;
} labels[LABELS];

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

void km_trace_label(uint32_t correlation, unsigned range, struct km_quota *quota)
{
    if (!range && !quota)
        return;
    labels[correlation % LABELS].quota = quota;
    labels[correlation % LABELS].range = (uint64_t)correlation << 32 | range;
}

static bool is_labelled(uint32_t correlation)
{
    return labels[correlation % LABELS].range >> 32 == correlation;
}

/* The gate holds the program back during a sample, so any later call is CUPTI's own. */
static unsigned label_of(uint32_t correlation)
{
    if (held && (correlation == 0 || (int32_t)(correlation - held_from) >= 0))
        return OMITTED;
    return is_labelled(correlation) ? (unsigned)labels[correlation % LABELS].range : 0;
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
    if (shape.range == OMITTED)
        return;
    const int64_t ns = duration(kernel->start, kernel->end);
    struct km_quota *quota = labels[kernel->correlationId % LABELS].quota;
    if (quota && is_labelled(kernel->correlationId))
        km_quota_observe(quota, ns);
    fprintf(log, "launch\t%zu\t%" PRId64 "\t%" PRIu64 "\t%d\n", km_log_shape(&shape), ns,
            kernel->start, kernel->graphNodeId != 0);
}

/* Copies, peer copies and memsets name these members alike, but place them differently. */
#define LOG_TRANSFER(log, direction, record, pageable)                                             \
    log_transfer(log, direction, (record)->bytes, (record)->start, (record)->end,                  \
                 (record)->deviceId, pageable,                                                     \
                 (record)->graphNodeId ? 0 : label_of((record)->correlationId))

static void log_transfer(FILE *log, enum km_direction direction, uint64_t bytes, uint64_t start,
                         uint64_t end, uint32_t device, bool pageable, unsigned label)
{
    if (direction != KM_DIRECTIONS && duration(start, end) >= 0 && label != OMITTED)
        fprintf(log, "transfer\t%d\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu32 "\t%d\n",
                (int)direction, bytes, end - start, start, device, pageable);
}

static void log_record(FILE *log, const CUpti_Activity *record)
{
    const copy_record *copy = (const copy_record *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        log_kernel(log, (const kernel_record *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY && copy->copyKind < KM_COUNT(directions))
        LOG_TRANSFER(log, directions[copy->copyKind], copy,
                     copy->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                         copy->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        LOG_TRANSFER(log, KM_PEER_TO_PEER, (const CUpti_ActivityMemcpyPtoP4 *)record, false);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        LOG_TRANSFER(log, KM_MEMSET, (const CUpti_ActivityMemset4 *)record, false);
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void log_buffer(uint8_t *buffer, size_t used)
{
    FILE *log = km_log_begin();
    CUpti_Activity *record = NULL;
    while (used > 0 && km_cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        log_record(log, record);
    km_log_end();
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size;
    if (getpid() != owner) /* a forked child inherits the records of its parent */
        return;
    KM_GUARDED(log_buffer(buffer, used));
    free(buffer);
}

static void flush_locked(uint32_t flags)
{
    if (!finished && tracing != KM_TRACING_NEVER)
        km_cupti.cuptiActivityFlushAll(flags);
    finished |= flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
}

static void flush(uint32_t flags)
{
    km_lock(&lock);
    if (!held || flags)
        flush_locked(flags);
    km_unlock(&lock);
    if (tracing == KM_TRACING_NEVER) {
        km_log_begin();
        km_log_end();
    }
}

void km_trace_offer_flush(void)
{
    km_ticker_wind();
    if (flush_ration > 0) {
        flush_ration--;
        flush(0);
    }
}

void km_trace_finish(void)
{
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

/* CUPTI's own periodic flush hands over only full buffers, which a crash would not wait for. */
static void flush_regularly(void)
{
    KM_GUARDED(flush(0));
    if (flush_ration < MOST_OFFERED_FLUSHES)
        flush_ration += 4;
}

/* A thread of the program may be flushing too. */
static void before_fork(void)
{
    const struct timespec deadline = km_deadline(KM_LONGEST_FORK_MILLISECONDS);
    forking = pthread_mutex_timedlock(&lock, &deadline) == 0;
}

static void after_fork(void)
{
    if (forking)
        pthread_mutex_unlock(&lock);
}

bool km_trace_start(const struct km_plan *plan, struct km_error *error)
{
    tracing = (enum km_tracing)plan->way.tracing;
    owner = getpid();
    km_nvtx_guard_forks(); /* first, since a flush that a fork waits for names ranges */
    pthread_atfork(before_fork, after_fork, after_fork);
    km_ticker_set(flush_regularly);
    return tracing == KM_TRACING_NEVER ||
           KM_CUPTI(error, cuptiActivityRegisterCallbacks, give_buffer, take_buffer);
}

static bool switch_kind(CUpti_ActivityKind kind, bool on, struct km_error *error)
{
    return on ? KM_CUPTI(error, cuptiActivityEnable, kind)
              : KM_CUPTI(error, cuptiActivityDisable, kind);
}

bool km_trace_switch(bool on, struct km_error *error)
{
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
    bool ok = true;
    km_lock(&lock);
    for (size_t i = 0; i < KM_COUNT(kinds) && ok && tracing != KM_TRACING_NEVER; i++)
        ok = switch_kind(kinds[i], on, error);
    km_unlock(&lock);
    return ok;
}

bool km_trace_hold(uint32_t correlation, struct km_error *error)
{
    km_lock(&lock);
    flush_locked(0);
    held_from = correlation;
    held = true;
    const bool ok = tracing != KM_TRACING_PAUSED ||
                    switch_kind(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, false, error);
    km_unlock(&lock);
    return ok;
}

/* A trace that does not resume shows at the end, when launches are missing from it. */
void km_trace_release(void)
{
    struct km_error ignored;
    km_lock(&lock);
    flush_locked(0);
    if (tracing == KM_TRACING_PAUSED)
        switch_kind(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, true, &ignored);
    held = false;
    km_unlock(&lock);
}

void km_trace_omit(uint32_t correlation)
{
    km_trace_label(correlation, OMITTED, NULL);
}
