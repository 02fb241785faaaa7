/* Counting one launch of a kernel or of a graph, between its enter and exit callbacks. */
#pragma once

#include "collector/cuda/cupti_api.h"
#include "collector/inject/target.h"

void km_samples_start(const struct km_plan *plan);

/* False once counting has been given up on that GPU. */
bool km_sample_is_possible(CUdevice device);

/*
 * Starts the counters for the step of `leader`, which is one of `kernels`, with the gate shut. On
 * failure all is as it was, and the log says why.
 */
bool km_sample_begin(const CUpti_CallbackData *launch, struct km_launch_target *kernels,
                     size_t count, const struct km_launch_target *leader);

/* Stops them, logs the kernels if they ran, and moves their rounds on. False if they got no counts.
 */
bool km_sample_end(CUresult launched, unsigned range);

/* Gives back whatever this thread's sample still holds. It allocates nothing. */
void km_sample_abandon(void);
