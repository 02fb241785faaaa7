/* The device side of counting: CUPTI's range profiler, with one range for each kernel. */
#pragma once

#include "collector/cuda/schedule.h"

/* Checks that the context may count, and names its chip. The caller frees the availability. */
bool km_profiler_describe(CUcontext context, CUdevice device, struct km_chip *chip,
                          struct km_error *error);

/* The kind of the newest failure, or `otherwise` if CUPTI's error does not tell. */
enum km_trouble km_profiler_trouble(CUdevice device, enum km_trouble otherwise);

/* The counters are held from km_session_open() to km_session_close(). A zeroed session is closed.
 */
struct km_session {
    CUpti_RangeProfiler_Object *profiler;
    struct km_image image;
    bool started;
};

/* Takes the counters, with room for `kernels`. Close the session even on failure. */
bool km_session_open(CUcontext context, const struct km_schedule *schedule, size_t kernels,
                     struct km_session *session, struct km_error *error);

/* Every kernel launched between these two is counted. Stopping decodes into the image. */
bool km_session_start(struct km_session *session, struct km_error *error);
bool km_session_stop(struct km_session *session, size_t *ranges, struct km_error *error);

void km_session_close(struct km_session *session);
