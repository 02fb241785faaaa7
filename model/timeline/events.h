/* The events of a recording: what each GPU ran, and what the host's threads were doing. */
#pragma once

#include <stdbool.h>

#include "model/profile/timeline.h"
#include "support/index.h"

/* Times are kept within these, which is 146 years and 3 days, so that no sum overflows. */
#define KM_LATEST_NS ((INT64_C(1) << 62) - 1)
#define KM_LONGEST_NS ((INT64_C(1) << 48) - 1)

struct km_gpu_event {
    int64_t start;
    uint64_t ns : 48, activity : 16;
};

struct km_lane {
    const char *name;
    int rank, device;
    uint32_t *processes;
    size_t process_count;
    struct km_gpu_event *events;
    size_t event_count;
};

/* Of events that start and end together, the earlier kind is the outer one. */
enum km_host_kind {
    KM_HOST_RANGE, /* an NVTX range or an annotation */
    KM_HOST_FUNCTION,
    KM_HOST_OPERATOR,
    KM_HOST_CALL,   /* of CUDA or of the system */
    KM_HOST_LAUNCH, /* a call that gives the GPU a kernel, a graph, a copy or a memset */
};

enum { KM_MOST_THREADS = 1 << 16, KM_MOST_HOST_NAMES = 1 << 28 };

/* The thread of a range that belongs to its whole process. */
#define KM_ANY_THREAD UINT32_MAX

struct km_thread {
    uint32_t process, id;
};

struct km_host_event {
    int64_t start;
    uint64_t ns : 48, thread : 16; /* `thread` is an index into the host's */
    uint32_t name : 28, kind : 4;  /* `name` is a number in the host's `names` */
    uint32_t tag;                  /* the reader's own: a correlation, or an operator's arguments */
};

struct km_host {
    struct km_host_event *events;
    size_t count;
    bool sorted;
    struct km_index names, thread_keys;
    struct km_thread *threads;
};

/* The number of a name, for km_host_add(). */
uint32_t km_host_name(struct km_host *host, const char *name, size_t size);

/* Events of threads past the first KM_MOST_THREADS are left out. */
void km_host_add(struct km_host *host, struct km_thread thread, enum km_host_kind kind,
                 uint32_t name, int64_t start_ns, int64_t ns, uint32_t tag);

/* KM_HOST_LAUNCH or KM_HOST_CALL, by the name of a function of CUDA or HIP. */
enum km_host_kind km_call_kind(const char *name);

/* Orders the events by their start, outermost first. */
void km_host_sort(struct km_host *host);

void km_host_free(struct km_host *host);

static inline int64_t km_host_end(const struct km_host_event *event)
{
    return event->start + (int64_t)event->ns;
}
