/* The stand-in driver: memory. */
#include <stdatomic.h>
#include <string.h>

#include "tests/standin/standin.h"

int standin_sum;
static _Atomic uint64_t allocated;
static atomic_bool sharing;
static void *mapped;

bool standin_is_sharing(void)
{
    return sharing;
}

uint64_t standin_allocated(void)
{
    return allocated;
}

/* Memory has addresses and no contents. STANDIN_FREE_MIB says how much is free at first. */
CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    *free = ((size_t)standin_setting("STANDIN_FREE_MIB", 12000) << 20) - allocated;
    return cuDeviceTotalMem(total, standin_current()->device);
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    size_t free;
    size_t total;
    cuMemGetInfo(&free, &total);
    *dptr = (CUdeviceptr)1 << 40 | bytesize; /* so that a kernel can tell the size */
    const cuMemAlloc_v2_params parameters = {dptr, bytesize};
    struct standin_call call = standin_enter(ID(cuMemAlloc_v2), &parameters, NULL);
    allocated += bytesize <= free ? bytesize : 0;
    return standin_exit(&call, bytesize <= free ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags)
{
    (void)flags;
    cuMemAlloc(dptr, bytesize);
    return standin_announce(ID(cuMemAllocManaged), NULL);
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    allocated -= dptr & ~(1ULL << 40);
    return dptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult transfer(CUpti_CallbackId id, CUpti_ActivityKind kind, int copy_kind, size_t bytes)
{
    struct standin_call call = standin_enter(id, NULL, NULL);
    if (standin_listener.transfer)
        standin_listener.transfer(kind, copy_kind, bytes, call.data.correlationId);
    return standin_exit(&call, CUDA_SUCCESS);
}

CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, size_t N)
{
    (void)dstDevice, (void)uc;
    return transfer(ID(cuMemsetD8_v2), CUPTI_ACTIVITY_KIND_MEMSET, 0, N);
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
{
    (void)dstDevice, (void)srcHost;
    return transfer(ID(cuMemcpyHtoD_v2), CUPTI_ACTIVITY_KIND_MEMCPY,
                    CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, ByteCount);
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount)
{
    (void)srcDevice;
    if (ByteCount == sizeof standin_sum)
        memcpy(dstHost, &standin_sum, ByteCount);
    return transfer(ID(cuMemcpyDtoH_v2), CUPTI_ACTIVITY_KIND_MEMCPY,
                    CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, ByteCount);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    (void)Flags;
    *pp = mapped = standin_new(bytesize);
    return standin_announce(ID(cuMemHostAlloc), NULL);
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags)
{
    (void)peerContext, (void)Flags;
    sharing = true;
    return standin_announce(ID(cuCtxEnablePeerAccess), NULL);
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *pHandle, CUdeviceptr dptr)
{
    (void)pHandle, (void)dptr;
    sharing = true;
    return standin_announce(ID(cuIpcGetMemHandle), NULL);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    const unsigned type = ptr == (CUdeviceptr)mapped ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    for (unsigned i = 0; i < numAttributes; i++)
        *(unsigned *)data[i] = attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? type : 0;
    return CUDA_SUCCESS;
}
