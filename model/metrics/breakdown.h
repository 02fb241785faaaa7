/* The counters behind a speed-of-light figure, in words. */
#pragma once

#include <stddef.h>

/* Writes the words for a counter's name, which has no suffix. */
void km_breakdown_name(const char *counter, char *words, size_t size);
