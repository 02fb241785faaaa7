/* The stand-in CUPTI: callbacks and activity records. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "tests/standin/standin.h"

enum { MOST_IDS = 1024, MOST_KINDS = 64, BYTES_PER_NANOSECOND = 10 };

/* kmodel reads the newest records as their oldest forms. */
#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
typedef CUpti_ActivityMemcpy6 copy_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
#endif

union record {
    CUpti_Activity any;
    kernel_record kernel;
    copy_record copy;
    CUpti_ActivityMemset4 set;
};

static CUpti_CallbackFunc subscriber_function;
static bool enabled[CUPTI_CB_DOMAIN_SIZE][MOST_IDS];
static atomic_bool kinds[MOST_KINDS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static uint8_t *current;
static size_t capacity, used;

static atomic_bool paused, flushing;

bool standin_has_traced(void)
{
    return request;
}

static void hand_over(void)
{
    if (current)
        complete(NULL, 0, current, capacity, used);
    current = NULL;
}

/* The fault "silent" is a trace with no records. */
static void add(const union record *record)
{
    size_t most_records;
    if (!kinds[record->any.kind] || standin_fault("silent"))
        return;
    pthread_mutex_lock(&lock);
    if (used + sizeof *record > capacity)
        hand_over();
    if (!current) {
        request(&current, &capacity, &most_records);
        standin_require((uintptr_t)current % 8 == 0, "a buffer is aligned");
        used = 0;
    }
    if (current) {
        memcpy(current + used, record, sizeof *record);
        used += sizeof *record;
    }
    pthread_mutex_unlock(&lock);
}

static void on_transfer(CUpti_ActivityKind kind, int copy_kind, uint64_t bytes,
                        uint32_t correlation)
{
    const uint64_t end = standin_advance(bytes / BYTES_PER_NANOSECOND);
    const uint64_t start = end - bytes / BYTES_PER_NANOSECOND;
    standin_require_turn();
    if (kind == CUPTI_ACTIVITY_KIND_MEMSET)
        add(&(union record){.set = {kind, .bytes = bytes, .start = start, .end = end,
                                    .correlationId = correlation}});
    else
        add(&(union record){.copy = {kind, (uint8_t)copy_kind, .bytes = bytes, .start = start,
                                     .end = end, .correlationId = correlation}});
}

/* A kernel with "unfinished" in its name is still running at exit. "fatal" is a fault. */
static CUresult on_kernel(CUcontext context, const struct standin_kernel *kernel,
                          uint32_t correlation)
{
    CUresult result = CUDA_SUCCESS;
    if (standin_replay(context, kernel, &result)) { /* CUPTI has copies and kernels of its own */
        on_transfer(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, 1 << 20,
                    correlation);
        add(&(union record){.kernel = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = "WaitNs"}});
    }
    if (standin_fault("fatal"))
        subscriber_function(
            NULL, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR,
            &(CUpti_StateData){.notification = {CUPTI_ERROR_UNKNOWN, "the stand-in gives up"}});
    const uint64_t start = standin_advance(0);
    const CUlaunchConfig *of = &kernel->config;
    const char *name = kernel->function->name;
    const int registers = kernel->function->registers;
    add(&(union record){
        .kernel = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                   .registersPerThread = (uint16_t)(registers < 16 ? 16 : registers),
                   .start = start,
                   .end = strstr(name, "unfinished") ? 0
                                                     : start + standin_nanoseconds(context, kernel),
                   .deviceId = (uint32_t)context->device,
                   .gridX = (int)of->gridDimX,
                   .gridY = (int)of->gridDimY,
                   .gridZ = (int)of->gridDimZ,
                   .blockX = (int)of->blockDimX,
                   .blockY = (int)of->blockDimY,
                   .blockZ = (int)of->blockDimZ,
                   .staticSharedMemory = kernel->function->static_shared,
                   .dynamicSharedMemory = (int)of->sharedMemBytes,
                   .correlationId = correlation,
                   .name = name,
                   .graphNodeId = kernel->in_graph,
                   .sharedMemoryExecuted = 65536,
                   .clusterX = kernel->cluster,
                   .clusterY = kernel->cluster > 0,
                   .clusterZ = kernel->cluster > 0}});
    return result;
}

static void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    if (subscriber_function && enabled[domain][id])
        subscriber_function(NULL, domain, id, data);
}

/* STANDIN_CUPTI is its version, by default one above that of any CUPTI 13. */
CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = (uint32_t)standin_setting("STANDIN_CUPTI", 139900);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    *timestamp = standin_advance(0);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    (void)userdata;
    if (subscriber_function)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber_function = callback;
    *subscriber = (CUpti_SubscriberHandle)enabled;
    standin_listener = (struct standin_listener){on_call, on_kernel, on_transfer};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    standin_require(subscriber == (CUpti_SubscriberHandle)enabled,
                    "only a subscriber unsubscribes");
    subscriber_function = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    standin_require(subscriber == (CUpti_SubscriberHandle)enabled && cbid < MOST_IDS,
                    "only a subscriber enables callbacks");
    enabled[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

/* A child that inherits a held lock hangs when it next wants it, at exit if not before. */
static void check_child(void)
{
    standin_require(!flushing, "no process forks during a flush");
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    pthread_atfork(NULL, NULL, check_child);
    pthread_mutex_lock(&lock);
    hand_over();
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

/* With the fault "no-resume", a trace that was paused never goes on. */
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    standin_require(request, "buffers are registered before tracing starts");
    kinds[kind] = !(paused && standin_fault("no-resume"));
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    standin_require(standin_setting("STANDIN_CUPTI", 139900) >= 130001,
                    "an old CUPTI is never paused");
    paused = true;
    kinds[kind] = false;
    return CUPTI_SUCCESS;
}

/* STANDIN_FLUSH_MILLISECONDS is how long it takes. */
CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    standin_require(request && flag <= CUPTI_ACTIVITY_FLAG_FLUSH_FORCED,
                    "buffers are registered before a flush");
    standin_require(standin_callback() != CUPTI_CB_DOMAIN_RESOURCE, "no resource callback flushes");
    standin_require_turn();
    pthread_mutex_lock(&lock);
    flushing = true;
    usleep(1000 * (useconds_t)standin_setting("STANDIN_FLUSH_MILLISECONDS", 0));
    hand_over();
    flushing = false;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : buffer;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}
