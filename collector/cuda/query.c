#include "collector/cuda/query.h"

#include <cuda_runtime_api.h>

#include "collector/cuda/driver.h"
#include "collector/run/gpu.h"

static bool get_attribute(int index, int attribute, int *value)
{
    return cudaDeviceGetAttribute(value, (enum cudaDeviceAttr)attribute, index) == cudaSuccess;
}

static bool ask_runtime(int count, FILE *answer, struct km_error *error)
{
    for (int index = 0; index < count; index++) {
        struct cudaDeviceProp gpu;
        const cudaError_t result = cudaGetDeviceProperties(&gpu, index);
        if (result != cudaSuccess)
            return km_lack(error, "cannot query GPU %d: %s", index, cudaGetErrorString(result));
        km_gpu_put(answer, index, gpu.name, gpu.totalGlobalMem, get_attribute);
    }
    return true;
}

/* The runtime takes a missing driver for an old one, and refuses one older than itself. */
bool km_query(FILE *answer, struct km_error *error)
{
    int count;
    if (!km_driver_load(error) || !km_driver_start(&count, error))
        return false;
    if (cudaGetDeviceCount(&count) == cudaSuccess)
        return ask_runtime(count, answer, error);
    km_driver_put_gpus(answer);
    return true;
}
