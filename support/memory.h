/*
 * Allocation. These never return NULL: when memory runs out they call the program's hook. So
 * libkmodel, which has no program of its own, uses none of them.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "support/error.h"

#define KM_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Adds a zeroed element to a heap array that starts as NULL and 0, and yields a pointer to it. */
#define KM_APPEND(items, count)                                                                    \
    ((items) = km_grow((items), (count), sizeof *(items)), &(items)[(count)++])

/* Sets the hook, before any thread starts. It must not return. The default is abort(). */
void km_on_out_of_memory(void (*hook)(void));

/* Passes on what another library allocated, or calls the hook if that is NULL. */
__attribute__((returns_nonnull)) void *km_checked(void *memory);

__attribute__((returns_nonnull)) void *km_alloc(size_t count, size_t size); /* zeroed */
__attribute__((returns_nonnull)) void *km_resize(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) void *km_grow(void *items, size_t count, size_t size);
KM_PRINTF(1) char *km_format(const char *format, ...);

/* Memory that is freed all at once. A zeroed arena is empty. */
struct km_arena {
    struct km_chunk *newest;
    size_t used;
};

void *km_arena_alloc(struct km_arena *arena, size_t count, size_t size); /* zeroed */
void *km_arena_copy(struct km_arena *arena, const void *items, size_t count, size_t size);
KM_PRINTF(2) char *km_arena_format(struct km_arena *arena, const char *format, ...);
__attribute__((format(printf, 2, 0))) char *km_arena_vformat(struct km_arena *arena,
                                                             const char *format, va_list arguments);
void km_arena_free(struct km_arena *arena);
