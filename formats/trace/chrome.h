/* Chrome's trace format as PyTorch writes it, streamed one object at a time. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "support/error.h"

/* The keys that are read. Every other key of the file is skipped unseen. */
enum km_trace_key {
    KM_KEY_OTHER,
    KM_KEY_EVENTS,
    KM_KEY_GPUS,
    KM_KEY_JOB,
    KM_KEY_ARGS,
    /* Texts of any length. A list is written out, with a ";" between its items. */
    KM_KEY_NAME,
    KM_KEY_DIMS,
    KM_KEY_TYPES,
    KM_KEY_STRIDES,
    KM_KEY_VALUES,
    KM_KEY_GRID,
    KM_KEY_BLOCK,
    KM_KEY_COUNTERS, /* "name;value;name;value", of the arguments named as NVIDIA's metrics are */
    /* Short ones. */
    KM_KEY_CATEGORY,
    KM_KEY_PROCESS,
    KM_KEY_THREAD,
    KM_KEY_START,
    KM_KEY_DURATION,
    KM_KEY_DEVICE,
    KM_KEY_CORRELATION,
    KM_KEY_REGISTERS,
    KM_KEY_SHARED,
    KM_KEY_BYTES,
    KM_KEY_RANK,
    KM_KEY_ID,
    KM_KEY_MAJOR,
    KM_KEY_MINOR,
    KM_KEY_SMS,
    KM_KEY_MEMORY,
    KM_KEY_WARP,
    KM_TRACE_KEYS
};

enum km_trace_part { KM_TRACE_EVENT, KM_TRACE_GPU, KM_TRACE_JOB };

/* Few events matter, so numbers stay text until they are needed. A missing key's text is empty. */
struct km_trace_object {
    enum km_trace_part part;
    struct km_trace_text {
        char *text;
        size_t size, room;
    } values[KM_TRACE_KEYS];
};

typedef void km_trace_visit(void *context, const struct km_trace_object *object);

/* Visits each whole event, GPU and description of the job. Sets `cut` if the JSON does not end. */
bool km_trace_stream(FILE *stream, km_trace_visit *visit, void *context, bool *cut,
                     struct km_error *error);

/* NaN if the key is missing or is not a number. */
double km_trace_number(const struct km_trace_object *object, enum km_trace_key key);

/* A whole number from 0 to INT32_MAX, else `otherwise`. */
int km_trace_whole(const struct km_trace_object *object, enum km_trace_key key, int otherwise);

/* Microseconds as nanoseconds, exactly even where a double would round. False if there are none. */
bool km_trace_ns(const struct km_trace_object *object, enum km_trace_key key, int64_t *ns);
