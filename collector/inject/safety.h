/* What the program has done so far that makes it unsafe, or unfair, to count a launch. */
#pragma once

#include "collector/inject/function.h"

void km_safety_start(const struct km_plan *plan);

/*
 * Something may now run beside a kernel, or write to its memory. `reason` completes "because", and
 * must last.
 */
void km_safety_note_company(const char *reason);

/* Whether nothing of that kind has happened, so that no kernel has anything to wait for. */
bool km_safety_is_alone(void);

void km_safety_note_allocation(size_t bytes);

/* Why a launch on the current context must not be replayed, or NULL if it may be. */
const char *km_safety_against_replay(CUdevice device);

/* Why CUPTI must not add counting code to a kernel that takes `ns` without it, or NULL. */
const char *km_safety_against_patching(CUdevice device, double ns);

/* Whether an argument points into the host's memory, where the kernel may wait for the host. */
bool km_safety_reaches_host(const struct km_known_function *function, void *const *arguments);

/* A pair of events that can be timed brackets the launches that an autotuner compares. */
void km_safety_note_event(CUevent event, bool can_time);
void km_safety_note_record(CUevent event);
void km_safety_note_reading(void);
bool km_safety_is_being_timed(void);
