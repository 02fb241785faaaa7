/* The CUDA driver, opened at run time so that its absence can be explained. */
#pragma once

#include <cuda.h>
#include <stdio.h>

#include "collector/cuda/symbols.h"
#include "support/error.h"

/* clang-format off */
#define KM_DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) \
    X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) \
    X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) X(cuCtxGetDevice) X(cuCtxSynchronize) \
    X(cuMemAlloc) X(cuMemFree) X(cuMemGetInfo) X(cuMemsetD8) X(cuMemcpyDtoH) X(cuPointerGetAttributes) \
    X(cuModuleLoad) X(cuModuleLoadData) X(cuModuleGetFunction) X(cuModuleUnload) \
    X(cuFuncGetAttribute) X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuLaunchKernel) \
    X(cuEventCreate) X(cuEventRecord) X(cuEventSynchronize) X(cuDevicePrimaryCtxReset) \
    X(cuGraphGetNodes) X(cuGraphNodeGetType) X(cuGraphLaunch) X(cuGraphInstantiateWithFlags) \
    X(cuStreamCreate) X(cuStreamBeginCapture) X(cuStreamEndCapture)

/* Drivers have these from CUDA 12.0 on. Counting needs them all. */
#define KM_DRIVER_COUNTING_FUNCTIONS(X) \
    X(cuDeviceGetUuid_v2) X(cuKernelGetFunction) X(cuOccupancyMaxActiveClusters) \
    X(cuGraphKernelNodeGetParams) X(cuGraphKernelNodeGetAttribute) \
    X(cuLaunchKernelEx) X(cuLibraryLoadData) X(cuLibraryGetKernel)

/* From CUDA 12.4 on. Without them, graphs are only timed and arguments are not compared. */
#define KM_DRIVER_INSPECTING_FUNCTIONS(X) \
    X(cuFuncGetName) X(cuFuncGetParamInfo) X(cuGraphNodeGetDependencies_v2)

extern struct km_driver {
    KM_DRIVER_FUNCTIONS(KM_SYMBOL_MEMBER)
    KM_DRIVER_COUNTING_FUNCTIONS(KM_SYMBOL_MEMBER)
    KM_DRIVER_INSPECTING_FUNCTIONS(KM_SYMBOL_MEMBER)
    /* CUDA 13 renames this one to a version that older drivers lack. */
    CUresult (*elapsed_time)(float *milliseconds, CUevent start, CUevent end);
    bool can_count, can_inspect;
} km_driver;
/* clang-format on */

/* Fills km_driver, and calls nothing in it. */
bool km_driver_load(struct km_error *error);

/* Initialises a loaded driver, and fails unless it has a GPU. */
bool km_driver_start(int *gpu_count, struct km_error *error);

/* Whether a call succeeded. If not, the error names the call and the result. */
bool km_driver_ok(CUresult result, const char *call, struct km_error *error);

#define KM_DRIVER(error, function, ...)                                                            \
    km_driver_ok(km_driver.function(__VA_ARGS__), #function, error)

/* A device attribute, or 0. */
int km_driver_attribute(CUdevice device, CUdevice_attribute attribute);
int km_driver_capability(CUdevice device);

/* The first GPU of the highest compute capability. */
CUdevice km_driver_newest(int gpu_count);

bool km_driver_synchronize(struct km_error *error);

/* Makes the GPU's primary context current. */
bool km_driver_enter(CUdevice device, CUcontext *context, struct km_error *error);

/* Writes a "gpu" line for each GPU. */
void km_driver_put_gpus(FILE *stream);
