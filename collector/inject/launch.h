/* What happens around each launch of a kernel or of a graph. */
#pragma once

#include "collector/cuda/cupti_api.h"
#include "collector/run/plan.h"

void km_launches_start(const struct km_plan *plan);

/* Whether launches are part of the run, from now on. */
bool km_launches_measure(bool on, struct km_error *error);

/*
 * For the enter callbacks. They leave the thread inside the gate if anything is counted.
 * `per_thread` says that stream 0 is the thread's own.
 */
void km_launch_plain(const CUpti_CallbackData *data, bool per_thread);
void km_launch_extended(const CUpti_CallbackData *data, bool per_thread);
void km_launch_graph(const CUpti_CallbackData *data, bool per_thread);

void km_launch_exit(const CUpti_CallbackData *data);

/* Logs the GPUs, once. */
void km_launches_describe_gpus(void);

/* Logs the last line, which says how many launches the trace should have. */
void km_launches_finish(void);
