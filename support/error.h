/* Filling a km_error. Each function returns false, so that `return km_fail(...)` reads well. */
#pragma once

#include <kmodel.h>

#define KM_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

KM_PRINTF(3)
void km_error_set(struct km_error *error, enum km_fault fault, const char *format, ...);
KM_PRINTF(2) void km_error_prefix(struct km_error *error, const char *format, ...);
KM_PRINTF(2) void km_error_append(struct km_error *error, const char *format, ...);

/* The input is wrong. */
#define km_fail(error, ...) (km_error_set(error, KM_BAD_INPUT, __VA_ARGS__), km_false())

/* The machine lacks something. */
#define km_lack(error, ...) (km_error_set(error, KM_UNAVAILABLE, __VA_ARGS__), km_false())

#define km_lack_memory(error) km_lack(error, "out of memory")

/* Puts a place, such as a file's name, and ": " before the message that a callee left. */
#define km_fail_at(error, ...) (km_error_prefix(error, __VA_ARGS__), km_false())

/* Lets the analyser see the result, and callers ignore it. */
static inline bool km_false(void)
{
    return false;
}
