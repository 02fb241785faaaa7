#pragma once

#include <stddef.h>

/* Runs a function in up to `most` threads, this one among them, but in no more than there are
 * cores. */
void km_run_in_threads(void *(*run)(void *), void *shared, size_t most);
