/* Timing every launch and transfer with CUPTI's activity records. */
#pragma once

#include "collector/inject/quota.h"

/* Sets up the buffers. Nothing is traced yet, nor ever if the plan's way has no trace. */
bool km_trace_start(const struct km_plan *plan, struct km_error *error);

bool km_trace_switch(bool on, struct km_error *error);

/* Gives an NVTX range to the kernels of an API call, and their times to `quota` unless it is NULL.
 */
void km_trace_label(uint32_t correlation, unsigned range, struct km_quota *quota);

/*
 * Around a sample: leaves out that call and all that CUPTI does for it, and lets no other thread
 * flush. Release it even on failure.
 */
bool km_trace_hold(uint32_t correlation, struct km_error *error);
void km_trace_release(void);

/* The call has been counted, so any record of it that comes late is left out too. */
void km_trace_omit(uint32_t correlation);

/* Logs the records that are complete, unless the program gives the chance too often. */
void km_trace_offer_flush(void);

/* Logs all that is left, complete or not. */
void km_trace_finish(void);
