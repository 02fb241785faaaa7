/*
 * A stand-in for the CUDA driver and for the device side of CUPTI. It runs no code: a kernel's work
 * follows from its arguments, and its time from that work. It aborts on any call that the real ones
 * would refuse or hang on. So it proves order, sampling and bookkeeping, and never accuracy.
 *
 * Variables named STANDIN_* choose the machine; each is described where it is read.
 */
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cudaProfiler.h>
#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

enum { STANDIN_MOST_GPUS = 8 };

struct standin_gpu {
    const char *key, *name, *chip;
    int major, minor, sms, sm_khz, memory_khz, bus_bits, l2_bytes, threads, blocks, shared_kib;
    int fp32_lanes, fp64_lanes;
};

struct CUctx_st {
    const struct standin_gpu *gpu;
    int device;
    bool swept; /* the newest kernel emptied the cache */
};

struct CUfunc_st {
    bool is_library_kernel; /* a CUkernel, which only launches and cuKernelGetFunction() take */
    struct CUfunc_st *function;
    char name[256];
    int registers, static_shared;
};

/* A launch. Every kernel but kmodel's own takes (int *counter, int fmas, int bytes), per thread. */
struct standin_kernel {
    CUfunction function;
    CUlaunchConfig config;
    unsigned cluster;
    int *counter;
    int fmas, bytes;
    bool in_graph;
};

/* What the driver tells CUPTI, once that is loaded. */
struct standin_listener {
    void (*call)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
    CUresult (*kernel)(CUcontext context, const struct standin_kernel *kernel,
                       uint32_t correlation);
    void (*transfer)(CUpti_ActivityKind kind, int copy_kind, uint64_t bytes, uint32_t correlation);
};

extern struct standin_listener standin_listener;

/* A variable's value as a number, or `otherwise`. */
int standin_setting(const char *name, int otherwise);

/*
 * Whether a fault is among the words of STANDIN_FAULTS, or of STANDIN_LATE_FAULTS, which only a
 * program meets and not kmodel's self-check. Each is described where it is asked for.
 */
bool standin_fault(const char *name);

/* Aborts unless the rule holds. */
void standin_require(bool holds, const char *rule);

const struct standin_gpu *standin_gpu(int device);
CUcontext standin_current(void);

/* Aborts where waiting for the context would break a capture or never end. */
void standin_require_quiet(void);

/* The callback that this thread is in, or CUPTI_CB_DOMAIN_INVALID. */
CUpti_CallbackDomain standin_callback(void);

/* Whether memory is shared with a peer, and how much is allocated. */
bool standin_is_sharing(void);
uint64_t standin_allocated(void);

/* Moves the GPU's clock on, and returns it. */
uint64_t standin_advance(uint64_t ns);

/* The host writes the flag that a kernel waits for, or that the next one will. */
void standin_release(void);

double standin_threads(const struct standin_kernel *kernel);
uint64_t standin_nanoseconds(CUcontext context, const struct standin_kernel *kernel);
#pragma GCC visibility pop

/* Inside the driver */

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name

struct standin_call {
    CUpti_CallbackId id;
    CUpti_CallbackData data;
};

void standin_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
struct standin_call standin_enter(CUpti_CallbackId id, const void *parameters, const char *symbol);
CUresult standin_exit(struct standin_call *call, CUresult result);
CUresult standin_announce(CUpti_CallbackId id, const void *parameters);

/* Memory that lasts as long as the process. */
void *standin_new(size_t size);

CUresult standin_run(const struct standin_kernel *kernel, uint32_t correlation);
bool standin_capture(CUstream stream, const struct standin_kernel *kernel);
bool standin_is_capturing(void);
void standin_await_quiet(void);

/* The one word of device memory: what the self-check's kernel adds to. */
extern int standin_sum;

/* Inside CUPTI */

bool standin_has_traced(void);

/* Aborts if another thread holds the counters. */
void standin_require_turn(void);

/* Takes a kernel for counting if the profiler has been started. */
bool standin_replay(CUcontext context, const struct standin_kernel *kernel, CUresult *result);
