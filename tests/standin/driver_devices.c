/* The stand-in driver: starting, GPUs and contexts. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/memory.h"
#include "tests/standin/standin.h"

struct standin_listener standin_listener;

static const struct standin_gpu gpus[] = {
    {"h100", "NVIDIA H100 80GB HBM3", "GH100", 9, 0, 132, 1980000, 2619000, 5120, 50 << 20, 2048,
     32, 228, 128, 64},
    {"t4", "Tesla T4", "TU104", 7, 5, 40, 1590000, 5001000, 256, 4 << 20, 1024, 16, 64, 64, 2},
    {"v100", "Tesla V100-SXM2-32GB", "GV100", 7, 0, 80, 1530000, 877000, 4096, 6 << 20, 2048, 32,
     96, 64, 32},
    {"gb10", "NVIDIA GB10", "GB20B", 12, 1, 48, 2418000, 4266000, 256, 24 << 20, 1536, 24, 100, 128,
     2},
};

static struct CUctx_st contexts[STANDIN_MOST_GPUS];
static _Thread_local CUcontext current;
static atomic_uint correlations;
static pid_t starter;
static atomic_bool started;
static _Thread_local CUpti_CallbackDomain callback;

int standin_setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static bool lists(const char *variable, const char *word)
{
    const char *text = getenv(variable);
    return text && strstr(text, word);
}

bool standin_fault(const char *name)
{
    return lists("STANDIN_FAULTS", name) ||
           (lists("STANDIN_LATE_FAULTS", name) &&
            strcmp(program_invocation_short_name, "kmodel-cuda") != 0);
}

void standin_require(bool holds, const char *rule)
{
    if (holds)
        return;
    fprintf(stderr, "stand-in: broken rule: %s\n", rule);
    abort();
}

void *standin_new(size_t size)
{
    static _Atomic(void *) newest;
    void **block = calloc(1, 2 * sizeof *block + size);
    standin_require(block, "memory suffices");
    block[0] = atomic_exchange(&newest, block);
    return block + 2;
}

/* STANDIN_GPU names the model, and STANDIN_GPUS says how many there are. */
const struct standin_gpu *standin_gpu(int device)
{
    standin_require(started, "no driver call comes before cuInit() has returned");
    standin_require(device >= 0 && device < standin_setting("STANDIN_GPUS", 1), "a GPU exists");
    const char *key = getenv("STANDIN_GPU");
    for (size_t i = 0; key && i < KM_COUNT(gpus); i++)
        if (strcmp(key, gpus[i].key) == 0)
            return &gpus[i];
    return gpus;
}

CUcontext standin_current(void)
{
    standin_require(current, "a context is current");
    return current;
}

void standin_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const CUpti_CallbackDomain outer = callback;
    callback = domain;
    if (standin_listener.call)
        standin_listener.call(domain, id, data);
    callback = outer;
}

CUpti_CallbackDomain standin_callback(void)
{
    return callback;
}

/* The fault "wild-name" is a pointer that PyTorch's backward pass has been seen to pass. */
struct standin_call standin_enter(CUpti_CallbackId id, const void *parameters, const char *symbol)
{
    standin_require(!callback || id == ID(cuCtxSynchronize),
                    "a callback only asks and synchronises");
    if (symbol && standin_fault("wild-name"))
        symbol = (const char *)0x8000000001; // NOLINT(performance-no-int-to-ptr)
    const struct standin_call call = {id,
                                      {CUPTI_API_ENTER, .functionParams = parameters,
                                       .symbolName = symbol, .context = current,
                                       .correlationId = ++correlations}};
    standin_notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &call.data);
    return call;
}

CUresult standin_exit(struct standin_call *call, CUresult result)
{
    CUpti_CallbackData data = call->data;
    data.callbackSite = CUPTI_API_EXIT;
    data.functionReturnValue = &result;
    standin_notify(CUPTI_CB_DOMAIN_DRIVER_API, call->id, &data);
    return result;
}

static void inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    starter = getpid();
    if (path) {
        void *library = dlopen(path, RTLD_NOW);
        standin_require(library, "the injected library loads");
        int (*initialize)(void);
        *(void **)&initialize = dlsym(library, "InitializeInjection");
        standin_require(initialize && initialize() == 1, "InitializeInjection() returns 1");
    }
    started = true;
}

CUresult cuInit(unsigned Flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (Flags != 0 || standin_setting("STANDIN_GPUS", 1) == 0)
        return CUDA_ERROR_NO_DEVICE;
    pthread_once(&once, inject);
    return starter == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

/* STANDIN_DRIVER is the CUDA version that the driver supports. */
CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = standin_setting("STANDIN_DRIVER", 13000);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : NULL;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count)
{
    standin_gpu(0);
    *count = standin_setting("STANDIN_GPUS", 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, (size_t)len, "%s", standin_gpu(dev)->name);
    return CUDA_SUCCESS;
}

/* The processes that share a TMPDIR share their GPUs. */
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    struct stat folder = {0};
    const char *path = getenv("TMPDIR");
    stat(path ? path : "/tmp", &folder);
    memset(uuid, dev + standin_gpu(dev)->sms, sizeof *uuid);
    memcpy(uuid, &folder.st_ino, sizeof folder.st_ino);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    static const size_t sizes[] = {85017493504, 15642329088, 34072559616, 128526331904};
    *bytes = sizes[standin_gpu(dev) - gpus];
    return CUDA_SUCCESS;
}

/* STANDIN_MPS=1 puts the GPU under MPS, and STANDIN_WATCHDOG=1 has it drive a display. */
CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    const struct standin_gpu *gpu = standin_gpu(dev);
    const int reserved = gpu->major >= 8 ? 1024 : 0;
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = gpu->major,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = gpu->minor,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = gpu->sms,
        [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = gpu->sm_khz,
        [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = gpu->memory_khz,
        [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = gpu->bus_bits,
        [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = gpu->l2_bytes,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = gpu->threads,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR] = gpu->blocks,
        [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 65536,
        [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = 65536,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = gpu->shared_kib * 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = gpu->shared_kib * 1024 - reserved,
        [CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] = reserved,
        [CU_DEVICE_ATTRIBUTE_INTEGRATED] = gpu->major == 12,
        [CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT] = standin_setting("STANDIN_WATCHDOG", 0),
        [CU_DEVICE_ATTRIBUTE_MPS_ENABLED] = standin_setting("STANDIN_MPS", 0)};
    *pi = values[attrib];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    const struct standin_gpu *gpu = standin_gpu(dev);
    if (!contexts[dev].gpu)
        contexts[dev] = (struct CUctx_st){gpu, dev};
    *pctx = &contexts[dev];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
    struct standin_call call = standin_enter(ID(cuDevicePrimaryCtxReset_v2), &dev, NULL);
    standin_notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                   &(CUpti_ResourceData){&contexts[dev]});
    return standin_exit(&call, CUDA_SUCCESS);
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    current = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = standin_current()->device;
    return CUDA_SUCCESS;
}

CUresult standin_announce(CUpti_CallbackId id, const void *parameters)
{
    struct standin_call call = standin_enter(id, parameters, NULL);
    return standin_exit(&call, CUDA_SUCCESS);
}

CUresult cuCtxSynchronize(void)
{
    standin_await_quiet();
    return standin_announce(ID(cuCtxSynchronize), NULL);
}

CUresult cuProfilerStart(void)
{
    return standin_announce(ID(cuProfilerStart), NULL);
}

CUresult cuProfilerStop(void)
{
    return standin_announce(ID(cuProfilerStop), NULL);
}
