/*
 * Keeping other work away from a counted launch. Ordinary launches, memory calls and fork() share
 * the gate; a counted launch shuts it, or gives up.
 */
#pragma once

#include <cuda.h>
#include <stdbool.h>

void km_gate_guard_forks(void);

void km_gate_share(void);
void km_gate_leave(void);

/*
 * Holds the gate alone, with no stream being captured and the context idle. False, with nothing
 * held, if that takes too long.
 */
bool km_gate_shut(CUcontext context);

/* With the gate shut: whether the context's work ends soon without help from the program. */
bool km_gate_settle(CUcontext context);

/* Work has been queued that may wait for what the program does next. Call it inside the gate. */
void km_gate_note_waiter(void);

/* Gives a wait that has outlasted its caller the time to end, before a context is destroyed. */
void km_gate_drain(void);

void km_gate_count_captures(int change);
bool km_gate_is_capturing(void);
