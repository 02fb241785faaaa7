/* The program of the self-check. It is measured as any other is, and its work is known. */
#include "collector/cuda/check.h"

#include "collector/cuda/driver.h"
#include "collector/run/known.h"
#include "collector/run/plan.h"

/* It is PTX, since machine code from one toolkit need not load on an older driver. */
#define THREAD_INDEX                                                                               \
    "  mov.u32 %r0, %ctaid.x;\n"                                                                   \
    "  mov.u32 %r1, %ntid.x;\n"                                                                    \
    "  mov.u32 %r2, %tid.x;\n"                                                                     \
    "  mad.lo.u32 %r0, %r0, %r1, %r2;\n"

static const char program[] =
    ".version 6.3\n"
    ".target sm_52\n"
    ".address_size 64\n"
    ".visible .entry " KM_KNOWN_ADD "(.param .u64 data, .param .u32 loops)\n"
    "{\n"
    "  .reg .pred %p;\n"
    "  .reg .b32 %r<5>;\n"
    "  .reg .f32 %f;\n"
    "  .reg .b64 %rd;\n"
    "  ld.param.u64 %rd, [data];\n"
    "  ld.param.u32 %r3, [loops];\n" THREAD_INDEX "  mad.wide.u32 %rd, %r0, 8, %rd;\n"
    "  ld.global.u32 %r4, [%rd];\n"
    "  ld.global.f32 %f, [%rd + 4];\n"
    "again:\n"
    "  .pragma \"nounroll\";\n"
    "  fma.rn.f32 %f, %f, %f, %f;\n"
    "  sub.u32 %r3, %r3, 1;\n"
    "  setp.ne.u32 %p, %r3, 0;\n"
    "  @%p bra again;\n"
    "  add.u32 %r4, %r4, 1;\n"
    "  st.global.u32 [%rd], %r4;\n"
    "  st.global.f32 [%rd + 4], %f;\n"
    "  ret;\n"
    "}\n"
    ".visible .entry " KM_KNOWN_COPY "(.param .u64 data)\n"
    "{\n"
    "  .reg .b32 %r<8>;\n"
    "  .reg .b64 %rd<2>;\n"
    "  ld.param.u64 %rd0, [data];\n" THREAD_INDEX "  mov.u32 %r3, %nctaid.x;\n"
    "  mul.lo.u32 %r3, %r3, %r1;\n"
    "  mad.wide.u32 %rd0, %r0, 16, %rd0;\n"
    "  mad.wide.u32 %rd1, %r3, 16, %rd0;\n"
    "  ld.global.v4.u32 {%r4, %r5, %r6, %r7}, [%rd0];\n"
    "  st.global.v4.u32 [%rd1], {%r4, %r5, %r6, %r7};\n"
    "  ret;\n"
    "}\n";

enum { BLOCKS = 512, COUNTS_BYTES = BLOCKS * KM_KNOWN_THREADS * 8 };

struct rig {
    CUdevice device;
    CUmodule module;
    CUfunction add;
    CUdeviceptr counts;
    CUstream stream;
    struct km_error *error;
};

static bool launch(const struct rig *rig, CUfunction function, unsigned blocks, CUdeviceptr data,
                   int times)
{
    unsigned loops = KM_KNOWN_FMAS;
    void *arguments[] = {&data, &loops};
    const CUlaunchConfig config = {blocks, 1, 1, KM_KNOWN_THREADS, 1, 1, 0, rig->stream};
    bool ok = true;
    for (int i = 0; i < times && ok; i++)
        ok = rig->stream && km_driver.can_count
                 ? KM_DRIVER(rig->error, cuLaunchKernelEx, &config, function, arguments, NULL)
                 : KM_DRIVER(rig->error, cuLaunchKernel, function, blocks, 1, 1, KM_KNOWN_THREADS,
                             1, 1, 0, rig->stream, arguments, NULL);
    return ok;
}

/* The CUDA runtime launches a CUkernel in place of a function. */
static bool add_as_the_runtime_does(const struct rig *rig)
{
    CUlibrary library;
    CUkernel kernel = (CUkernel)rig->add;
    return (!km_driver.can_count ||
            (KM_DRIVER(rig->error, cuLibraryLoadData, &library, program, NULL, NULL, 0, NULL, NULL,
                       0) &&
             KM_DRIVER(rig->error, cuLibraryGetKernel, &kernel, library, KM_KNOWN_ADD))) &&
           launch(rig, (CUfunction)kernel, BLOCKS / 2, rig->counts, KM_KNOWN_LAUNCHES);
}

static bool add_in_a_graph(struct rig *rig)
{
    CUgraph graph;
    CUgraphExec executable;
    bool ok =
        KM_DRIVER(rig->error, cuStreamCreate, &rig->stream, CU_STREAM_DEFAULT) &&
        KM_DRIVER(rig->error, cuStreamBeginCapture, rig->stream, CU_STREAM_CAPTURE_MODE_GLOBAL) &&
        launch(rig, rig->add, BLOCKS / 2, rig->counts, 1) &&
        launch(rig, rig->add, BLOCKS, rig->counts, 1) &&
        KM_DRIVER(rig->error, cuStreamEndCapture, rig->stream, &graph) &&
        KM_DRIVER(rig->error, cuGraphInstantiateWithFlags, &executable, graph, 0);
    for (int i = 0; i < KM_KNOWN_LAUNCHES && ok; i++)
        ok = KM_DRIVER(rig->error, cuGraphLaunch, executable, rig->stream);
    return ok;
}

/* What stays in the L2 cache must be a small part of what is copied. */
static size_t bytes_to_copy(CUdevice device)
{
    const size_t l2_bytes = (size_t)km_driver_attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    size_t bytes = (size_t)256 << 20;
    while (bytes < 8 * l2_bytes)
        bytes *= 2;
    return bytes;
}

/* Without it FLOPs would be missing, and a way would seem to be at fault. */
static bool has_room_to_count(struct km_error *error)
{
    size_t free_bytes;
    size_t total;
    return KM_DRIVER(error, cuMemGetInfo, &free_bytes, &total) &&
           (free_bytes >= KM_ROOM_FOR_PATCHES ||
            km_lack(error, "too little of the GPU's memory was free"));
}

/* Without a stream a launch is replayed. With one, it is counted a pass at a time. */
static enum km_known_status add_and_copy(struct rig *rig)
{
    const size_t bytes = bytes_to_copy(rig->device);
    CUfunction copy;
    CUdeviceptr data;
    if (!add_as_the_runtime_does(rig) ||
        !KM_DRIVER(rig->error, cuStreamCreate, &rig->stream, CU_STREAM_DEFAULT) ||
        !launch(rig, rig->add, BLOCKS, rig->counts, KM_KNOWN_LAUNCHES) ||
        !KM_DRIVER(rig->error, cuModuleGetFunction, &copy, rig->module, KM_KNOWN_COPY))
        return KM_KNOWN_WRONG;
    if (!KM_DRIVER(rig->error, cuMemAlloc, &data, 2 * bytes) || !has_room_to_count(rig->error))
        return KM_KNOWN_NO_GPU;
    return launch(rig, copy, (unsigned)(bytes / 16 / KM_KNOWN_THREADS), data, KM_KNOWN_LAUNCHES)
               ? KM_KNOWN_RIGHT
               : KM_KNOWN_WRONG;
}

static bool set_up(struct rig *rig)
{
    int count;
    CUcontext context;
    if (!km_driver_load(rig->error) || !km_driver_start(&count, rig->error))
        return false;
    rig->device = km_driver_newest(count);
    return km_driver_enter(rig->device, &context, rig->error) &&
           KM_DRIVER(rig->error, cuModuleLoadData, &rig->module, program) &&
           KM_DRIVER(rig->error, cuModuleGetFunction, &rig->add, rig->module, KM_KNOWN_ADD) &&
           KM_DRIVER(rig->error, cuMemAlloc, &rig->counts, COUNTS_BYTES) &&
           KM_DRIVER(rig->error, cuMemsetD8, rig->counts, 0, COUNTS_BYTES);
}

static bool has_added_once_a_launch(const struct rig *rig)
{
    unsigned sum = 0;
    return km_driver_synchronize(rig->error) &&
           KM_DRIVER(rig->error, cuMemcpyDtoH, &sum, rig->counts, sizeof sum) &&
           (sum == 2 * KM_KNOWN_LAUNCHES ||
            km_lack(rig->error, "%d launches that each add 1 left %u in memory",
                    2 * KM_KNOWN_LAUNCHES, sum));
}

enum km_known_status km_run_known(bool graph, struct km_error *error)
{
    struct rig rig = {.error = error};
    if (!set_up(&rig))
        return KM_KNOWN_NO_GPU;
    const enum km_known_status status = !graph                 ? add_and_copy(&rig)
                                        : add_in_a_graph(&rig) ? KM_KNOWN_RIGHT
                                                               : KM_KNOWN_WRONG;
    if (status != KM_KNOWN_RIGHT)
        return status;
    return has_added_once_a_launch(&rig) && KM_DRIVER(error, cuDevicePrimaryCtxReset, rig.device)
               ? KM_KNOWN_RIGHT
               : KM_KNOWN_WRONG;
}
