/* The stand-in driver: modules and functions. A module has a function of nearly every name. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "collector/run/known.h"
#include "tests/standin/standin.h"

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    *module = (CUmodule)standin_current();
    return image ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuModuleLoad(CUmodule *module, const char *fname)
{
    return access(fname, R_OK) == 0 ? cuModuleLoadData(module, fname) : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    standin_notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                   &(CUpti_ResourceData){(CUcontext)hmod});
    return CUDA_SUCCESS;
}

/* The tensor kernels that collector/cuda/kernels.cu has for the stand-in's GPUs. */
static bool is_compiled(const char *name)
{
    const struct standin_gpu *gpu = standin_current()->gpu;
    if (strncmp(name, "mma_", strlen("mma_")) != 0)
        return true;
    return strstr(name, "_turing") ? gpu->minor == 5 : gpu->major >= 8 && !strstr(name, "fp8");
}

/* A function with "heavy" in its name takes 64 registers and 4 KiB, any other 10 and none. */
CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    if (!is_compiled(name))
        return CUDA_ERROR_NOT_FOUND;
    const bool heavy = strstr(name, "heavy");
    CUfunction function = standin_new(sizeof *function);
    *function = (struct CUfunc_st){false, function, "", heavy ? 64 : 10, heavy ? 4096 : 0};
    snprintf(function->name, sizeof function->name, "%s", name);
    *hfunc = function;
    return hmod ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

// NOLINTBEGIN(readability-non-const-parameter)
CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                           void **jitOptionsValues, unsigned numJitOptions,
                           CUlibraryOption *libraryOptions, void **libraryOptionValues,
                           unsigned numLibraryOptions)
{
    standin_require(!jitOptions && !jitOptionsValues && !numJitOptions && !libraryOptions &&
                        !libraryOptionValues && !numLibraryOptions,
                    "a library has no options");
    return cuModuleLoadData((CUmodule *)library, code);
}

// NOLINTEND(readability-non-const-parameter)

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name)
{
    CUfunction kernel = standin_new(sizeof *kernel);
    kernel->is_library_kernel = true;
    *pKernel = (CUkernel)kernel;
    return cuModuleGetFunction(&kernel->function, (CUmodule)library, name);
}

CUresult cuKernelGetFunction(CUfunction *pFunc, CUkernel kernel)
{
    *pFunc = ((CUfunction)kernel)->function;
    return ((CUfunction)kernel)->is_library_kernel ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = hfunc->registers,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = hfunc->static_shared,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = -1};
    *pi = values[attrib];
    return hfunc->is_library_kernel ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction hfunc)
{
    standin_require(!hfunc->is_library_kernel, "cuFuncGetName() takes a function");
    *name = hfunc->name;
    return CUDA_SUCCESS;
}

/*
 * A function with "struct" in its name takes its sizes in a struct, beside an address that always
 * changes. One with "data" in its name reads them from memory, out of sight.
 */
CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize)
{
    standin_require(!func->is_library_kernel, "cuFuncGetParamInfo() takes a function");
    const bool has_struct = strstr(func->name, "struct");
    *paramOffset = paramIndex ? 4 + 4 * paramIndex : 0;
    *paramSize = paramIndex == 0 ? 8 : has_struct ? 16 : 4;
    size_t count = has_struct || strcmp(func->name, KM_KNOWN_ADD) == 0 ? 2 : 3;
    if (strstr(func->name, "data") || strcmp(func->name, KM_KNOWN_COPY) == 0)
        count = 1;
    return paramIndex < count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Right for whole warps, the registers above and little shared memory. */
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize)
{
    const struct standin_gpu *gpu = standin_current()->gpu;
    if (blockSize <= 0 || dynamicSMemSize > (size_t)gpu->shared_kib * 1024)
        return CUDA_ERROR_INVALID_VALUE;
    *numBlocks =
        least(gpu->blocks, least(gpu->threads, 65536 / func->function->registers) / blockSize);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveClusters(int *numClusters, CUfunction func,
                                      const CUlaunchConfig *config)
{
    standin_require(config->numAttrs == 1 &&
                        config->attrs->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                    "the size of a cluster is given");
    int blocks = 0;
    const CUresult result = cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, func, (int)config->blockDimX, config->sharedMemBytes);
    *numClusters = blocks * standin_current()->gpu->sms / (int)config->attrs->value.clusterDim.x;
    return result;
}
