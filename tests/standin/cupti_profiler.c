/*
 * The stand-in CUPTI: the range profiler. The real CUPTI, which this library links, still knows the
 * metrics and schedules their passes.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/memory.h"
#include "tests/standin/standin.h"

#define REQUIRE_SIZE(type)                                                                         \
    standin_require(pParams->structSize >= offsetof(type, pPriv) + sizeof pParams->pPriv &&        \
                        pParams->structSize <= type##_STRUCT_SIZE && !pParams->pPriv,              \
                    "a parameter struct has a known size")

enum { MARK = 0x5a, AVAILABILITY_BYTES = 16, COUNTING_NS = 1000000000 };
enum stage { DISABLED, ENABLED, CONFIGURED, STARTED, STOPPED, DECODED };

struct image {
    int mark;
    size_t capacity, count;
    struct range {
        CUcontext context;
        struct standin_kernel kernel;
        bool cold;
    } ranges[];
};

static bool initialized;
static _Atomic enum stage stage;

static struct {
    CUcontext context;
    pthread_t thread;
    struct image *image;
    size_t passes, dropped;
    int lock;
    bool out_of_memory, patches;
} session;

/* The processes that share a TMPDIR share a GPU. Gives a descriptor to close, or -1 if it is busy.
 */
static int reserve_counters(void)
{
    const char *folder = getenv("TMPDIR");
    const int lock = open(folder ? folder : "/tmp", O_RDONLY | O_CLOEXEC);
    if (flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    close(lock);
    return -1;
}

static void advance(const void *object, enum stage from, enum stage to)
{
    standin_require(object == &session && stage == from,
                    "the profiler goes Enable, SetConfig, Start, Stop, DecodeData");
    stage = to;
}

void standin_require_turn(void)
{
    standin_require(stage == DISABLED || pthread_equal(session.thread, pthread_self()),
                    "no other thread moves memory or flushes while the counters are held");
}

/*
 * The faults "hang" and "crash" meet any counted launch, and "patch-abort" a patched one. With
 * "no-restore" every pass of a replay leaves its writes.
 */
static void misbehave(const struct standin_kernel *kernel)
{
    while (standin_fault("hang"))
        pause();
    if (standin_fault("crash") || (session.patches && standin_fault("patch-abort"))) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (standin_fault("no-restore") && kernel->counter)
        *kernel->counter += (int)session.passes - 1;
}

/* These faults lose the range: always, in a process that traces, or in a graph. */
static bool loses_range(const struct standin_kernel *kernel)
{
    return standin_fault("no-ranges") ||
           (standin_fault("trace-conflict") && standin_has_traced()) ||
           (standin_fault("graphs") && kernel->in_graph);
}

/* STANDIN_REPLAY_MIB is the memory that replay can save; a kernel needs what it moves. */
bool standin_replay(CUcontext context, const struct standin_kernel *kernel, CUresult *result)
{
    if (stage == DISABLED)
        return false;
    standin_require(stage == STARTED && context == session.context &&
                        pthread_equal(session.thread, pthread_self()),
                    "nothing else is launched while the counters are held");
    standin_require(!strstr(kernel->function->name, "nccl"), "a collective is never replayed");
    standin_require_quiet();
    usleep(1000); /* time for other threads to break a rule */
    standin_require(session.passes == 1 ||
                        (!standin_is_sharing() && standin_allocated() < 4ULL << 30) ||
                        getenv("STANDIN_RECKLESS"),
                    "no replay restores memory that is shared or large");
    standin_require(!session.patches || !standin_setting("STANDIN_WATCHDOG", 0) ||
                        standin_nanoseconds(context, kernel) < 100000000,
                    "a patched kernel does not trip the watchdog");
    misbehave(kernel);
    standin_advance(COUNTING_NS);
    if (loses_range(kernel))
        return true;
    if (session.passes > 1 && kernel->bytes * standin_threads(kernel) >
                                  0x1p20 * standin_setting("STANDIN_REPLAY_MIB", 1 << 20)) {
        session.out_of_memory = true;
        *result = CUDA_ERROR_OUT_OF_MEMORY;
    } else if (session.image->count == session.image->capacity) {
        session.dropped++;
    } else {
        session.image->ranges[session.image->count++] =
            (struct range){context, *kernel, context->swept || session.passes > 1};
    }
    return true;
}

static void check_child(void)
{
    standin_require(stage == DISABLED, "no process forks while the counters are held");
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams)
{
    REQUIRE_SIZE(CUpti_Profiler_Initialize_Params);
    pthread_atfork(NULL, NULL, check_child);
    initialized = true;
    return CUPTI_SUCCESS;
}

/* STANDIN_VGPU=1 is a virtual GPU with profiling turned off, and STANDIN_FUTURE=1 too new a GPU. */
CUptiResult cuptiProfilerDeviceSupported(CUpti_Profiler_DeviceSupported_Params *pParams)
{
    standin_require(initialized, "cuptiProfilerInitialize() comes first");
    pParams->isSupported = CUPTI_PROFILER_CONFIGURATION_SUPPORTED;
    if (standin_setting("STANDIN_FUTURE", 0))
        pParams->isSupported = pParams->architecture = CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED;
    if (standin_setting("STANDIN_VGPU", 0)) {
        pParams->isSupported = CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED;
        pParams->vGpu = CUPTI_PROFILER_CONFIGURATION_DISABLED;
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *pParams)
{
    REQUIRE_SIZE(CUpti_Device_GetChipName_Params);
    standin_require(initialized, "cuptiProfilerInitialize() comes first");
    pParams->pChipName = standin_gpu((int)pParams->deviceIndex)->chip;
    return CUPTI_SUCCESS;
}

/* STANDIN_REFUSAL is the error that counting meets, such as 35 for no permission. */
CUptiResult
cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params *pParams)
{
    REQUIRE_SIZE(CUpti_Profiler_GetCounterAvailability_Params);
    standin_require(initialized && stage == DISABLED && pParams->ctx,
                    "availability is asked outside a session");
    if (close(reserve_counters()) != 0)
        return CUPTI_ERROR_HARDWARE_BUSY;
    if (pParams->pCounterAvailabilityImage)
        memset(pParams->pCounterAvailabilityImage, MARK, pParams->counterAvailabilityImageSize);
    pParams->counterAvailabilityImageSize = AVAILABILITY_BYTES;
    return (CUptiResult)standin_setting("STANDIN_REFUSAL", CUPTI_SUCCESS);
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *pParams)
{
    standin_require(!initialized ||
                        (pParams->pCounterAvailabilityImage &&
                         pParams->pCounterAvailabilityImage[AVAILABILITY_BYTES - 1] == MARK),
                    "the host is given the availability image");
    __typeof__(cuptiProfilerHostInitialize) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "cuptiProfilerHostInitialize");
    pParams->pCounterAvailabilityImage = NULL;
    return real(pParams);
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *pParams)
{
    REQUIRE_SIZE(CUpti_RangeProfiler_Enable_Params);
    standin_require(initialized && pParams->ctx == standin_current(), "the context is current");
    standin_require(stage == DISABLED, "one context is profiled at a time");
    memset(&session, 0, sizeof session);
    session.lock = reserve_counters();
    if (session.lock < 0)
        return CUPTI_ERROR_HARDWARE_BUSY;
    stage = ENABLED;
    session.context = pParams->ctx;
    session.thread = pthread_self();
    pParams->pRangeProfilerObject = (CUpti_RangeProfiler_Object *)&session;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params *pParams)
{
    standin_require(stage != DISABLED && stage != STARTED, "only a stopped profiler is disabled");
    advance(pParams->pRangeProfilerObject, stage, DISABLED);
    close(session.lock);
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params *pParams)
{
    advance(pParams->pRangeProfilerObject, ENABLED, ENABLED);
    standin_require(pParams->numMetrics > 0 &&
                        pParams->maxNumRangeTreeNodes >= pParams->maxNumOfRanges,
                    "an image has counters, and a node for each range");
    for (size_t i = 0; i < pParams->numMetrics; i++)
        session.patches |= strstr(pParams->pMetricNames[i], "smsp__sass_") != NULL;
    pParams->counterDataSize =
        sizeof(struct image) + pParams->maxNumOfRanges * sizeof(struct range);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params *pParams)
{
    advance(pParams->pRangeProfilerObject, ENABLED, ENABLED);
    *(struct image *)pParams->pCounterData = (struct image){
        MARK, (pParams->counterDataSize - sizeof(struct image)) / sizeof(struct range)};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *pParams)
{
    REQUIRE_SIZE(CUpti_RangeProfiler_SetConfig_Params);
    advance(pParams->pRangeProfilerObject, ENABLED, CONFIGURED);
    session.image = (struct image *)pParams->pCounterDataImage;
    standin_require(session.image->mark == MARK && session.image->count == 0,
                    "the image is initialised");
    standin_require(pParams->range == CUPTI_AutoRange &&
                        pParams->replayMode == CUPTI_KernelReplay &&
                        pParams->numNestingLevels == 1 && pParams->minNestingLevel == 1 &&
                        pParams->passIndex == 0 && pParams->targetNestingLevel == 0,
                    "ranges are automatic and kernels are replayed, as in NVIDIA's samples");
    CUpti_Profiler_Host_GetNumOfPasses_Params passes = {
        CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE,
        .configImageSize = pParams->configSize, .pConfigImage = (uint8_t *)pParams->pConfig};
    standin_require(cuptiProfilerHostGetNumOfPasses(&passes) == CUPTI_SUCCESS,
                    "the config image is real");
    session.passes = passes.numOfPasses;
    return CUPTI_SUCCESS;
}

/* With the fault "busy", another tool has taken the counters meanwhile. */
CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *pParams)
{
    const CUptiResult result = standin_fault("busy") ? CUPTI_ERROR_HARDWARE_BUSY : CUPTI_SUCCESS;
    advance(pParams->pRangeProfilerObject, CONFIGURED,
            result == CUPTI_SUCCESS ? STARTED : CONFIGURED);
    return result;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *pParams)
{
    advance(pParams->pRangeProfilerObject, STARTED, STOPPED);
    pParams->isAllPassSubmitted = 1;
    return session.out_of_memory ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *pParams)
{
    advance(pParams->pRangeProfilerObject, STOPPED, DECODED);
    standin_require_quiet();
    pParams->numOfRangeDropped = session.dropped;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params *pParams)
{
    standin_require(stage == DECODED, "an image is decoded before it is read");
    pParams->numTotalRanges = ((const struct image *)pParams->pCounterDataImage)->count;
    return CUPTI_SUCCESS;
}

/*
 * Data that fits the L2 cache stays there unless that was swept, or a replay disturbed it. A kernel
 * with "tensor" in its name does its FMAs in BF16 on the tensor cores. The faults: "foreign" adds
 * the blocks of another program, "twice-flops" and "twice-bytes" double a count, and "ecc" adds a
 * quarter to the DRAM bytes.
 */
static double evaluate(const struct range *range, const char *metric)
{
    const struct standin_kernel *kernel = &range->kernel;
    const struct standin_gpu *gpu = range->context->gpu;
    const double threads = standin_threads(kernel);
    const double bytes = threads * kernel->bytes;
    const double dram = (bytes > gpu->l2_bytes || range->cold ? bytes : 0) *
                        (1 + standin_fault("twice-bytes") + 0.25 * standin_fault("ecc"));
    const double fmas = threads * kernel->fmas * (1 + standin_fault("twice-flops"));
    const double tensor_fmas = strstr(kernel->function->name, "tensor") ? fmas : 0;
    const struct {
        const char *part;
        double sum, peak;
    } values[] = {
        {"gpu__time_duration", (double)standin_nanoseconds(range->context, kernel)},
        {"sm__ctas_launched", threads / kernel->config.blockDimX + standin_fault("foreign")},
        {"dram__bytes_read", 0.75 * dram},
        {"dram__bytes_write", 0.25 * dram},
        {"lts__d_sectors_fill_sysmem", 0.75 * dram / 32},
        {"sysmem_op_write", 0.25 * dram / 32},
        {"dram__bytes.", dram, gpu->bus_bits / 4.0},
        {"dram__cycles_elapsed", 1e3 * gpu->memory_khz},
        {"__cycles_elapsed", 1e3 * gpu->sm_khz},
        {"sm__warps_active", 45},
        {"lts__lts2xbar", bytes / 32, gpu->bus_bits / 32.0},
        {"l1tex__lsu_writeback", bytes / 128, gpu->sms},
        {"op_ffma_", fmas - tensor_fmas, gpu->sms * gpu->fp32_lanes},
        {"op_hfma_", 0, gpu->sms * gpu->fp32_lanes},
        {"op_dfma_", 0, gpu->sms * gpu->fp64_lanes},
        {"_sass_thread_inst", 0, NAN},
        {"op_hmma_src_bf16", 2 * tensor_fmas, 4096.0 * gpu->sms},
        {"inst_executed_pipe_tensor.", tensor_fmas / 2048},
        {"_tensor", 0, NAN},
        {"smsp__inst_executed.sum", threads / 32 * kernel->fmas},
        {"pred_on_per_inst_executed", 24},
        {"t_sectors_pipe_lsu_mem_global_op_ld", bytes / 32},
        {"t_requests_pipe_lsu_mem_global_op_ld", bytes / 128},
        {"_pipe_lsu_mem_", 0},
        {"wavefronts_mem_shared", 0},
        {"lts__t_sectors_srcunit_tex", bytes / 32},
        {"lts__t_sectors.", bytes / 32, gpu->bus_bits / 16.0},
        {"sm__inst_executed.sum", threads / 32 * kernel->fmas, 4 * gpu->sms}};
    for (size_t i = 0; i < KM_COUNT(values); i++)
        if (strstr(metric, values[i].part))
            return strstr(metric, ".sum.peak_sustained") ? values[i].peak : values[i].sum;
    return NAN;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams)
{
    const struct image *image = (const struct image *)pParams->pCounterDataImage;
    standin_require(pParams->rangeIndex < image->count, "only a range that exists is evaluated");
    for (size_t i = 0; i < pParams->numMetrics; i++)
        pParams->pMetricValues[i] =
            evaluate(&image->ranges[pParams->rangeIndex], pParams->ppMetricNames[i]);
    return CUPTI_SUCCESS;
}
