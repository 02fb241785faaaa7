#include "collector/cuda/calibrate.h"

#include <math.h>

#include "collector/cuda/driver.h"
#include "collector/cuda/kernels.h"
#include "support/memory.h"

enum { THREADS = 256, ELEMENT_BYTES = 16, TRIALS = 10, SWEEP_TRIALS = 3, L1_BYTES = 16 << 10 };
enum { MOST_LOOPS = 1 << 24 };

static const double launch_seconds = 2e-3; /* long enough to hide the launch itself */
static const double trial_seconds = 20e-3;

/* How much of the buffer a kernel goes through. From DRAM it does so once, to get no cache hits. */
enum reach { REGISTERS, L1, L2, DRAM };

#define READ (KM_LOADS_PER_LOOP * ELEMENT_BYTES)
#define FMA(lanes) (KM_FMAS_PER_LOOP * 2 * (lanes))
#define MMA(m, n, k) (KM_MMAS_PER_LOOP * 2 * (m) * (n) * (k) / KM_WARP_THREADS)

static const struct bench {
    const char *kernel, *name, *of;
    int work; /* the bytes or operations of one thread in one loop */
    enum reach reach;
} benches[] = {
    {"copy", "DRAM copy", "dram", 2 * ELEMENT_BYTES, DRAM},
    {"read_past_l1", "DRAM read", "dram", READ, DRAM},
    {"read_past_l1", "L2 read", "l2", READ, L2},
    {"read_through_l1", "L1 read", "l1", READ, L1},
    {"fma_fp64", "FP64 FMA", "fp64", FMA(1), REGISTERS},
    {"fma_fp32", "FP32 FMA", "fp32", FMA(1), REGISTERS},
    {"fma_fp16", "FP16 FMA", "fp16", FMA(2), REGISTERS},
    {"mma_fp16_turing", "FP16 mma.sync", "tensor_fp16", MMA(16, 8, 8), REGISTERS},
    {"mma_fp16_acc16_turing", "FP16 acc16 mma.sync", "tensor_fp16_acc16", MMA(16, 8, 8), REGISTERS},
    {"mma_int8_turing", "INT8 mma.sync", "tensor_int8", MMA(8, 8, 16), REGISTERS},
    {"mma_fp64", "FP64 mma.sync", "tensor_fp64", MMA(8, 8, 4), REGISTERS},
    {"mma_tf32", "TF32 mma.sync", "tensor_tf32", MMA(16, 8, 8), REGISTERS},
    {"mma_fp16", "FP16 mma.sync", "tensor_fp16", MMA(16, 8, 16), REGISTERS},
    {"mma_fp16_acc16", "FP16 acc16 mma.sync", "tensor_fp16_acc16", MMA(16, 8, 16), REGISTERS},
    {"mma_bf16", "BF16 mma.sync", "tensor_bf16", MMA(16, 8, 16), REGISTERS},
    {"mma_int8", "INT8 mma.sync", "tensor_int8", MMA(16, 8, 32), REGISTERS},
    {"mma_fp8", "FP8 mma.sync", "tensor_fp8", MMA(16, 8, 32), REGISTERS},
};

struct rig {
    CUdevice device;
    int sms;
    CUmodule module;
    CUevent start, end;
    CUdeviceptr data;
    size_t bytes[DRAM + 1]; /* by reach; powers of two */
    FILE *answer;
    struct km_error *error;
};

struct run {
    CUfunction function;
    unsigned blocks, threads;
    struct km_kernel_job job;
};

static size_t power_of_two_within(size_t limit)
{
    return limit ? (size_t)1 << (63 - __builtin_clzll(limit)) : 0;
}

static bool time_launches(const struct rig *rig, struct run *run, int launches, double *seconds)
{
    void *arguments[] = {&run->job};
    float milliseconds = 0;
    bool ok = KM_DRIVER(rig->error, cuEventRecord, rig->start, NULL);
    for (int i = 0; i < launches && ok; i++)
        ok = KM_DRIVER(rig->error, cuLaunchKernel, run->function, run->blocks, 1, 1, run->threads,
                       1, 1, 0, NULL, arguments, NULL);
    ok = ok && KM_DRIVER(rig->error, cuEventRecord, rig->end, NULL) &&
         KM_DRIVER(rig->error, cuEventSynchronize, rig->end) &&
         KM_DRIVER(rig->error, elapsed_time, &milliseconds, rig->start, rig->end);
    *seconds = 1e-3 * milliseconds / launches;
    return ok;
}

/* Ends the current line with the rates of several trials, after one that warms the GPU up. */
static bool put_rates(const struct rig *rig, struct run *run, double work, int trials)
{
    double seconds;
    bool ok = time_launches(rig, run, 2, &seconds);
    const int launches = (int)fmin(ceil(trial_seconds / seconds), 2000);
    for (int trial = -1; trial < trials && ok; trial++) {
        ok = time_launches(rig, run, launches, &seconds);
        if (ok && trial >= 0)
            fprintf(rig->answer, "\t%.9g", work / seconds);
    }
    fputc('\n', rig->answer);
    return ok;
}

static bool load(const struct rig *rig, const char *kernel, enum reach reach, struct run *run)
{
    const unsigned mask = (unsigned)(rig->bytes[reach] / ELEMENT_BYTES - 1);
    *run = (struct run){NULL, 1, THREADS, {rig->data, mask, .loops = 1, .seed = 1}};
    return KM_DRIVER(rig->error, cuModuleGetFunction, &run->function, rig->module, kernel);
}

/* The module holds only the kernels that the GPU can run, and that the toolkit could compile. */
static bool is_built(const struct rig *rig, const struct bench *bench)
{
    CUfunction function;
    return km_driver.cuModuleGetFunction(&function, rig->module, bench->kernel) !=
           CUDA_ERROR_NOT_FOUND;
}

static bool choose_loops(const struct rig *rig, const struct bench *bench, struct run *run)
{
    if (bench->reach == DRAM) {
        run->job.loops =
            (unsigned)(rig->bytes[DRAM] / run->blocks / run->threads / (size_t)bench->work);
        return true;
    }
    double seconds;
    bool ok = time_launches(rig, run, 1, &seconds); /* loads the kernel */
    while (ok && (ok = time_launches(rig, run, 1, &seconds)) && seconds < launch_seconds &&
           run->job.loops < MOST_LOOPS)
        run->job.loops *= 2;
    return ok;
}

static double work_of(const struct bench *bench, const struct run *run)
{
    return (double)bench->work * run->blocks * run->threads * run->job.loops;
}

/* The grid is one full wave, so that no SM idles in a tail. */
static bool put_ceiling(const struct rig *rig, const struct bench *bench)
{
    struct run run;
    int resident;
    if (!load(rig, bench->kernel, bench->reach, &run) ||
        !KM_DRIVER(rig->error, cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, run.function,
                   THREADS, 0))
        return false;
    run.blocks = (unsigned)(rig->sms * resident);
    if (!choose_loops(rig, bench, &run))
        return false;
    fprintf(rig->answer, "ceiling\t%s\t%s", bench->name, bench->of);
    return put_rates(rig, &run, work_of(bench, &run), TRIALS);
}

/* An idle GPU deals blocks out evenly, so the grid sets the warps on each SM. */
static bool put_occupancy_sweep(const struct rig *rig)
{
    static const unsigned steps[] = {1, 2, 4, 8, 12, 16, 24, 32, 48, 64};
    const struct bench *copy = &benches[0];
    const int threads =
        km_driver_attribute(rig->device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    struct run run;
    bool ok = load(rig, copy->kernel, DRAM, &run);
    for (size_t i = 0; i < KM_COUNT(steps) && ok && (int)steps[i] * KM_WARP_THREADS <= threads;
         i++) {
        const unsigned blocks_per_sm = steps[i] * KM_WARP_THREADS > KM_MAX_BLOCK_THREADS ? 2 : 1;
        run.blocks = (unsigned)rig->sms * blocks_per_sm;
        run.threads = steps[i] * KM_WARP_THREADS / blocks_per_sm;
        fprintf(rig->answer, "warps\t%u", steps[i]);
        ok = choose_loops(rig, copy, &run) &&
             put_rates(rig, &run, work_of(copy, &run), SWEEP_TRIALS);
    }
    return ok;
}

static bool put_launch_rate(const struct rig *rig)
{
    struct run run;
    if (!load(rig, "empty", REGISTERS, &run))
        return false;
    run.threads = KM_WARP_THREADS;
    double loading;
    if (!time_launches(rig, &run, 1, &loading))
        return false;
    fputs("launches", rig->answer);
    return put_rates(rig, &run, 1, TRIALS);
}

/* An L2 that is split in two holds data that every SM reads in both halves. */
static bool allocate(struct rig *rig)
{
    const size_t l2_bytes =
        (size_t)km_driver_attribute(rig->device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    size_t free_bytes;
    size_t total;
    if (!KM_DRIVER(rig->error, cuMemGetInfo, &free_bytes, &total))
        return false;
    const size_t most = l2_bytes > 16 << 20 ? (size_t)4 << 30 : (size_t)1 << 30;
    rig->bytes[REGISTERS] = rig->bytes[L1] = L1_BYTES;
    rig->bytes[L2] = power_of_two_within(l2_bytes / 3);
    rig->bytes[DRAM] = power_of_two_within(free_bytes / 2 < most ? free_bytes / 2 : most);
    if (rig->bytes[DRAM] < 16 * l2_bytes || rig->bytes[DRAM] < 128 << 20)
        return km_lack(rig->error, "too little GPU memory is free to get past the cache; stop the "
                                   "programs that use the GPU");
    return KM_DRIVER(rig->error, cuMemAlloc, &rig->data, rig->bytes[DRAM]) &&
           KM_DRIVER(rig->error, cuMemsetD8, rig->data, 0x5a, rig->bytes[DRAM]);
}

static bool set_up(struct rig *rig, const char *kernels)
{
    int count;
    CUcontext context;
    if (!km_driver_load(rig->error) || !km_driver_start(&count, rig->error))
        return false;
    if (!km_driver_enter(rig->device, &context, rig->error))
        return false;
    rig->sms = km_driver_attribute(rig->device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    if (!KM_DRIVER(rig->error, cuModuleLoad, &rig->module, kernels))
        return km_fail_at(rig->error,
                          "the driver or the GPU is too old for kernels built with CUDA %d.%d; "
                          "update the driver, or build kmodel with an older toolkit",
                          CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    return KM_DRIVER(rig->error, cuEventCreate, &rig->start, CU_EVENT_DEFAULT) &&
           KM_DRIVER(rig->error, cuEventCreate, &rig->end, CU_EVENT_DEFAULT) && allocate(rig);
}

bool km_calibrate(int index, const char *kernels, FILE *answer, struct km_error *error)
{
    struct rig rig = {index, .answer = answer, .error = error};
    if (!set_up(&rig, kernels))
        return false;
    bool ok = true;
    for (const struct bench *bench = benches; bench < benches + KM_COUNT(benches) && ok; bench++)
        if (is_built(&rig, bench))
            ok = put_ceiling(&rig, bench);
    return ok && put_occupancy_sweep(&rig) && put_launch_rate(&rig);
}
