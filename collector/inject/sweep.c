#include "collector/inject/sweep.h"

#include "collector/cuda/driver.h"
#include "collector/inject/thread.h"

enum { THREADS = 256, BLOCK_BYTES = THREADS * 16, L2_MULTIPLE = 4 };

/*
 * Each thread reads 16 bytes. A memset would leave dirty lines, whose eviction would then be
 * counted as the kernel's own writes.
 */
static const char program[] = ".version 6.3\n"
                              ".target sm_75\n"
                              ".address_size 64\n"
                              ".visible .entry kmodel_sweep(.param .u64 data)\n"
                              "{\n"
                              "  .reg .b32 %r<7>;\n"
                              "  .reg .b64 %rd<2>;\n"
                              "  ld.param.u64 %rd0, [data];\n"
                              "  mov.u32 %r0, %ctaid.x;\n"
                              "  mov.u32 %r1, %ntid.x;\n"
                              "  mov.u32 %r2, %tid.x;\n"
                              "  mad.lo.u32 %r0, %r0, %r1, %r2;\n"
                              "  mad.wide.u32 %rd1, %r0, 16, %rd0;\n"
                              "  ld.volatile.global.v4.u32 {%r3, %r4, %r5, %r6}, [%rd1];\n"
                              "  ret;\n"
                              "}\n";

static bool read_through(CUdeviceptr data, unsigned blocks, struct km_error *error)
{
    CUmodule module;
    CUfunction function;
    void *arguments[] = {&data};
    if (!KM_DRIVER(error, cuModuleLoadData, &module, program))
        return false;
    const bool ok = KM_DRIVER(error, cuModuleGetFunction, &function, module, "kmodel_sweep") &&
                    KM_DRIVER(error, cuLaunchKernel, function, blocks, 1, 1, THREADS, 1, 1, 0, NULL,
                              arguments, NULL) &&
                    km_driver_synchronize(error);
    km_driver.cuModuleUnload(module);
    return ok;
}

static bool sweep(CUdevice device, struct km_error *error)
{
    const int l2_bytes = km_driver_attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    const unsigned blocks = (unsigned)l2_bytes / BLOCK_BYTES * L2_MULTIPLE;
    CUdeviceptr data;
    if (!KM_DRIVER(error, cuMemAlloc, &data, (size_t)blocks * BLOCK_BYTES))
        return km_fail_at(error, "no room to empty the cache");
    const bool ok = read_through(data, blocks, error);
    km_driver.cuMemFree(data);
    return ok;
}

/* The gate allows one at a time. */
static struct {
    CUcontext context;
    CUdevice device;
    struct km_error *error;
    bool ok;
} errand;

static void *run_errand(void *unused)
{
    errand.ok = KM_DRIVER(errand.error, cuCtxSetCurrent, errand.context) &&
                sweep(errand.device, errand.error);
    return unused;
}

bool km_sweep_cache(CUcontext context, CUdevice device, struct km_error *error)
{
    pthread_t thread;
    errand.context = context;
    errand.device = device;
    errand.error = error;
    if (!km_thread_start(&thread, run_errand))
        return km_lack(error, "no thread could be started to empty the cache");
    pthread_join(thread, NULL);
    return errand.ok;
}
