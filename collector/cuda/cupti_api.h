/* CUPTI, opened at run time because a process can hold only one, and the program may bring it. */
#pragma once

#include <stdbool.h>

#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "collector/cuda/symbols.h"
#include "support/error.h"

/* clang-format off */
#define KM_CUPTI_TRACING_FUNCTIONS(X) \
    X(cuptiGetVersion) X(cuptiGetResultString) X(cuptiGetTimestamp) \
    X(cuptiSubscribe) X(cuptiUnsubscribe) X(cuptiEnableCallback) X(cuptiGetCallbackName) \
    X(cuptiActivityRegisterCallbacks) X(cuptiActivityEnable) X(cuptiActivityDisable) \
    X(cuptiActivityGetNextRecord) X(cuptiActivityFlushAll)

/* CUPTI has these from CUDA 12.6 Update 2 on. */
#define KM_CUPTI_COUNTING_FUNCTIONS(X) \
    X(cuptiProfilerInitialize) X(cuptiProfilerDeviceSupported) X(cuptiDeviceGetChipName) \
    X(cuptiProfilerGetCounterAvailability) \
    X(cuptiProfilerHostInitialize) X(cuptiProfilerHostDeinitialize) \
    X(cuptiProfilerHostConfigAddMetrics) X(cuptiProfilerHostGetConfigImageSize) \
    X(cuptiProfilerHostGetConfigImage) X(cuptiProfilerHostGetNumOfPasses) \
    X(cuptiProfilerHostEvaluateToGpuValues) \
    X(cuptiRangeProfilerEnable) X(cuptiRangeProfilerDisable) \
    X(cuptiRangeProfilerGetCounterDataSize) X(cuptiRangeProfilerCounterDataImageInitialize) \
    X(cuptiRangeProfilerSetConfig) X(cuptiRangeProfilerStart) X(cuptiRangeProfilerStop) \
    X(cuptiRangeProfilerDecodeData) X(cuptiRangeProfilerGetCounterDataInfo)

extern struct km_cupti {
    KM_CUPTI_TRACING_FUNCTIONS(KM_SYMBOL_MEMBER)
    KM_CUPTI_COUNTING_FUNCTIONS(KM_SYMBOL_MEMBER)
    uint32_t version;
    bool can_count;
    _Atomic CUptiResult last_failure;
} km_cupti;
/* clang-format on */

/*
 * The size of a parameter struct up to its `last` member. Newer headers append members, and an
 * older CUPTI refuses a size that it does not know.
 */
#define KM_UP_TO(type, last) (offsetof(type, last) + sizeof(((type *)0)->last))

/* Fills km_cupti from a library that dlopen() gave. */
bool km_cupti_bind(void *library, struct km_error *error);

/*
 * Loads the libnvperf_host.so that lies beside CUPTI, which needs it for counting and does not look
 * there. It would find none, or another release's.
 */
void km_cupti_load_host(void);

/* Whether a call succeeded. If not, the error says what that means and how to mend it. */
bool km_cupti_ok(CUptiResult result, const char *call, struct km_error *error);

#define KM_CUPTI(error, function, ...) km_cupti_ok(km_cupti.function(__VA_ARGS__), #function, error)

/* What a result means for the user and how to mend it, or NULL if nothing is known of it. */
const char *km_cupti_advice(CUptiResult result);

/* The CUDA release of an API version, as in "12.6". */
struct km_release {
    int major;
    char text[24];
};

struct km_release km_cupti_release(uint32_t version);
