/* The stand-in driver: launches, the time that they take, and events. */
#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "collector/cuda/kernels.h"
#include "collector/run/known.h"
#include "support/memory.h"
#include "tests/standin/standin.h"

enum { LAUNCH_NS = 2000 };

struct CUevent_st {
    uint64_t ns;
};

static _Atomic uint64_t clock_ns = 1000;

/* A kernel with "wait" in its name runs until one with "release" in its name is launched. */
static atomic_bool waiting, preset;

void standin_require_quiet(void)
{
    standin_require(!standin_is_capturing(), "nothing synchronises during a stream capture");
    standin_require(!waiting, "nothing waits for a kernel that waits for a later one");
}

void standin_await_quiet(void)
{
    standin_require(!standin_is_capturing(), "nothing synchronises during a stream capture");
    for (int milliseconds = 0; waiting && milliseconds < 30000; milliseconds++)
        usleep(1000);
    standin_require(!waiting, "nothing waits for a kernel that waits for a later one");
}

void standin_release(void)
{
    preset = !atomic_exchange(&waiting, false);
}

uint64_t standin_advance(uint64_t ns)
{
    return atomic_fetch_add(&clock_ns, ns) + ns;
}

double standin_threads(const struct standin_kernel *kernel)
{
    const CUlaunchConfig *of = &kernel->config;
    return (double)of->gridDimX * of->gridDimY * of->gridDimZ * of->blockDimX * of->blockDimY *
           of->blockDimZ;
}

static double dram_peak(const struct standin_gpu *gpu)
{
    return 2e3 * gpu->memory_khz * gpu->bus_bits / 8;
}

/* A launch takes 2 us more than its work would at 80% of the GPU's peaks. */
uint64_t standin_nanoseconds(CUcontext context, const struct standin_kernel *kernel)
{
    const struct standin_gpu *gpu = context->gpu;
    const double fma_peak = 1e3 * gpu->sm_khz * gpu->sms * gpu->fp32_lanes;
    const double per_thread = fmax(kernel->fmas / fma_peak, kernel->bytes / dram_peak(gpu));
    return LAUNCH_NS + (uint64_t)(1e9 * standin_threads(kernel) * per_thread / 0.8);
}

/*
 * The calibration kernels run at a fixed share of a peak, STANDIN_PERCENT, with 1% of jitter.
 * Tensor instructions take 16 cycles of an SM's four cores each, whatever their shape.
 */
static void calibrate(const struct standin_kernel *kernel, const struct km_kernel_job *job)
{
    static unsigned launches;
    const struct standin_gpu *gpu = standin_current()->gpu;
    const char *name = kernel->function->name;
    const double cycles = 1e3 * gpu->sm_khz * gpu->sms;
    const double loops = standin_threads(kernel) * job->loops;
    const double bytes = 16.0 * job->mask + 16;
    const double warps = standin_threads(kernel) / 32 / gpu->sms;
    const double read_peak = bytes > gpu->l2_bytes ? dram_peak(gpu) : 2 * dram_peak(gpu);
    const struct {
        const char *name;
        double seconds;
    } times[] = {{"copy", 32 * loops / dram_peak(gpu) / fmin(warps / 16, 1)},
                 {"read_past_l1", 16 * KM_LOADS_PER_LOOP * loops / read_peak},
                 {"read_through_l1", 16 * KM_LOADS_PER_LOOP * loops / cycles / 64},
                 {"fma_fp64", KM_FMAS_PER_LOOP * loops / cycles / gpu->fp64_lanes},
                 {"fma_", KM_FMAS_PER_LOOP * loops / cycles / gpu->fp32_lanes},
                 {"mma_", KM_MMAS_PER_LOOP * loops / 32 / cycles * 16 / 4},
                 {"", 0}};
    size_t i = 0;
    while (strncmp(name, times[i].name, strlen(times[i].name)) != 0)
        i++;
    standin_require(bytes <= (double)(job->data & ~(1ULL << 40)),
                    "a kernel stays inside its buffer");
    standin_require(i > 0 || loops <= bytes / 32, "a copy stays inside its half");
    const double jitter = 1 + 0.01 * sin(launches++ / 7.0);
    clock_ns += LAUNCH_NS + (uint64_t)(1e11 * jitter * times[i].seconds /
                                       standin_setting("STANDIN_PERCENT", 90));
}

CUresult standin_run(const struct standin_kernel *kernel, uint32_t correlation)
{
    CUcontext context = standin_current();
    const char *name = kernel->function->name;
    if (strstr(name, "wait") || strstr(name, "release"))
        waiting = strstr(name, "wait") && !atomic_exchange(&preset, false);
    const CUresult result = standin_listener.kernel
                                ? standin_listener.kernel(context, kernel, correlation)
                                : CUDA_SUCCESS;
    standin_advance(standin_nanoseconds(context, kernel));
    if (result == CUDA_SUCCESS && kernel->counter)
        __atomic_add_fetch(kernel->counter, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&context->swept, strcmp(name, "kmodel_sweep") == 0, __ATOMIC_RELAXED);
    return result;
}

static CUresult submit(struct standin_kernel *kernel, void **arguments, uint32_t correlation)
{
    static const char *const calibrating[] = {"empty", "copy", "read_", "fma_", "mma_"};
    const char *name = kernel->function->name;
    if (kernel->config.blockDimX > 1024 || standin_threads(kernel) == 0)
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < KM_COUNT(calibrating); i++) {
        if (strncmp(name, calibrating[i], strlen(calibrating[i])) == 0) {
            calibrate(kernel, arguments[0]);
            return CUDA_SUCCESS;
        }
    }
    if (strcmp(name, "kmodel_sweep") == 0) {
        standin_require(16 * standin_threads(kernel) >= 2.0 * standin_current()->gpu->l2_bytes &&
                            16 * standin_threads(kernel) <=
                                (double)(*(CUdeviceptr *)arguments[0] & ~(1ULL << 40)),
                        "a sweep covers the cache twice, and stays inside its buffer");
    } else if (strcmp(name, KM_KNOWN_ADD) == 0) {
        kernel->counter = &standin_sum;
        kernel->fmas = *(int *)arguments[1];
    } else if (strcmp(name, KM_KNOWN_COPY) == 0) {
        standin_require(32 * standin_threads(kernel) <=
                            (double)(*(CUdeviceptr *)arguments[0] & ~(1ULL << 40)),
                        "a copy stays inside its buffer");
        kernel->bytes = 32;
    } else {
        kernel->counter = *(int **)arguments[0];
        kernel->fmas = *(int *)arguments[1];
        kernel->bytes = *(int *)arguments[2];
    }
    return standin_capture(kernel->config.hStream, kernel) ? CUDA_SUCCESS
                                                           : standin_run(kernel, correlation);
}

static CUresult launch(CUpti_CallbackId id, const void *parameters, CUfunction f,
                       const CUlaunchConfig *config, void **arguments)
{
    struct standin_kernel kernel = {f->function, *config};
    if (config->numAttrs > 0)
        kernel.cluster = config->attrs->value.clusterDim.x;
    struct standin_call call = standin_enter(id, parameters, f->function->name);
    return standin_exit(&call, submit(&kernel, arguments, call.data.correlationId));
}

#define SHAPE gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes, hStream
#define PARAMETERS                                                                                 \
    CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX,     \
        unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream,         \
        void **kernelParams

CUresult cuLaunchKernel(PARAMETERS, void **extra)
{
    const CUpti_CallbackId id =
        hStream == CU_STREAM_PER_THREAD ? ID(cuLaunchKernel_ptsz) : ID(cuLaunchKernel);
    return launch(id, &(cuLaunchKernel_params){f, SHAPE, kernelParams, extra}, f,
                  &(CUlaunchConfig){SHAPE}, kernelParams);
}

CUresult cuLaunchCooperativeKernel(PARAMETERS)
{
    return launch(ID(cuLaunchCooperativeKernel),
                  &(cuLaunchCooperativeKernel_params){f, SHAPE, kernelParams}, f,
                  &(CUlaunchConfig){SHAPE}, kernelParams);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra)
{
    return launch(ID(cuLaunchKernelEx), &(cuLaunchKernelEx_params){config, f, kernelParams, extra},
                  f, config, kernelParams);
}

/* Both hold their stream up as a kernel with "wait" in its name does. */
static CUresult hold(CUpti_CallbackId id, const void *parameters)
{
    struct standin_call call = standin_enter(id, parameters, NULL);
    waiting = true;
    return standin_exit(&call, CUDA_SUCCESS);
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr addr, cuuint32_t value, unsigned flags)
{
    return hold(ID(cuStreamWaitValue32_v2),
                &(cuStreamWaitValue32_v2_params){stream, addr, value, flags});
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData)
{
    return hold(ID(cuLaunchHostFunc), &(cuLaunchHostFunc_params){hStream, fn, userData});
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    *phEvent = standin_new(sizeof **phEvent);
    return standin_announce(ID(cuEventCreate), &(cuEventCreate_params){phEvent, Flags});
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    hEvent->ns = clock_ns;
    return standin_announce(ID(cuEventRecord), &(cuEventRecord_params){hEvent, hStream});
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    standin_await_quiet();
    return standin_announce(ID(cuEventSynchronize), &hEvent);
}

#undef cuEventElapsedTime
KM_API CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart,
                                   CUevent hEnd); // NOLINT(readability-redundant-declaration)

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    *pMilliseconds = 1e-6F * (float)(hEnd->ns - hStart->ns);
    return standin_announce(ID(cuEventElapsedTime), NULL);
}
