#include "collector/cuda/driver.h"

#include <dlfcn.h>

#include "collector/run/cures.h"
#include "collector/run/gpu.h"
#include "support/memory.h"

struct km_driver km_driver;

#define ROW(name) KM_SYMBOL_ROW(km_driver, name)

static const struct km_symbol basic[] = {{"cuEventElapsedTime", &km_driver.elapsed_time},
                                         KM_DRIVER_FUNCTIONS(ROW)};
static const struct km_symbol counting[] = {KM_DRIVER_COUNTING_FUNCTIONS(ROW)};
static const struct km_symbol inspecting[] = {KM_DRIVER_INSPECTING_FUNCTIONS(ROW)};

static const struct {
    CUresult result;
    const char *text;
} start_troubles[] = {
    {CUDA_ERROR_NO_DEVICE,
     "the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"},
    {CUDA_ERROR_STUB_LIBRARY, "no NVIDIA driver: libcuda.so.1 is the toolkit's stub; take its "
                              "stubs folder out of LD_LIBRARY_PATH"},
    {CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "libcuda.so.1 and NVIDIA's kernel module are of different "
                                        "versions; reboot after a driver update"},
};

bool km_driver_load(struct km_error *error)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return km_lack(error, "no NVIDIA driver: libcuda.so.1 cannot be loaded; use a machine with "
                              "a GPU, or " KM_CURE_CONTAINER);
    const char *missing = km_symbols_find(library, basic, KM_COUNT(basic));
    km_driver.can_count = !km_symbols_find(library, counting, KM_COUNT(counting));
    km_driver.can_inspect = !km_symbols_find(library, inspecting, KM_COUNT(inspecting));
    return !missing ||
           km_lack(error, "the NVIDIA driver is too old, since it lacks %s; update it", missing);
}

bool km_driver_start(int *gpu_count, struct km_error *error)
{
    CUresult result = km_driver.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = km_driver.cuDeviceGetCount(gpu_count);
    if (result == CUDA_SUCCESS && *gpu_count == 0)
        result = CUDA_ERROR_NO_DEVICE;
    for (size_t i = 0; i < KM_COUNT(start_troubles); i++)
        if (result == start_troubles[i].result)
            return km_lack(error, "%s", start_troubles[i].text);
    return km_driver_ok(result, "cuInit", error) ||
           km_fail_at(error, "the NVIDIA driver does not start (see nvidia-smi)");
}

bool km_driver_ok(CUresult result, const char *call, struct km_error *error)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = NULL;
    km_driver.cuGetErrorName(result, &name);
    return km_lack(error, "%s gave %s (%d)", call, name ? name : "an error", (int)result);
}

static bool get_attribute(int index, int attribute, int *value)
{
    return km_driver.cuDeviceGetAttribute(value, (CUdevice_attribute)attribute, index) ==
           CUDA_SUCCESS;
}

int km_driver_attribute(CUdevice device, CUdevice_attribute attribute)
{
    int value;
    return get_attribute(device, (int)attribute, &value) ? value : 0;
}

int km_driver_capability(CUdevice device)
{
    return 10 * km_driver_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           km_driver_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

CUdevice km_driver_newest(int gpu_count)
{
    CUdevice newest = 0;
    for (CUdevice device = 1; device < gpu_count; device++)
        if (km_driver_capability(device) > km_driver_capability(newest))
            newest = device;
    return newest;
}

bool km_driver_synchronize(struct km_error *error)
{
    return km_driver_ok(km_driver.cuCtxSynchronize(), "cuCtxSynchronize", error);
}

bool km_driver_enter(CUdevice device, CUcontext *context, struct km_error *error)
{
    return KM_DRIVER(error, cuDevicePrimaryCtxRetain, context, device) &&
           KM_DRIVER(error, cuCtxSetCurrent, *context);
}

void km_driver_put_gpus(FILE *stream)
{
    int count = 0;
    km_driver.cuDeviceGetCount(&count);
    for (CUdevice device = 0; device < count; device++) {
        char name[256] = "";
        size_t bytes = 0;
        km_driver.cuDeviceGetName(name, sizeof name, device);
        km_driver.cuDeviceTotalMem(&bytes, device);
        km_gpu_put(stream, device, name, bytes, get_attribute);
    }
}
