#include "support/memory.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Chunks double, so that the many arenas that hold a few names touch little memory. */
enum { FIRST_CHUNK_BYTES = 512, CHUNK_BYTES = 32 * 1024 };

struct km_chunk {
    struct km_chunk *older;
    size_t size;
    alignas(double) char bytes[];
};

static void (*out_of_memory)(void) = abort;

void km_on_out_of_memory(void (*hook)(void))
{
    out_of_memory = hook;
}

void *km_checked(void *memory)
{
    if (memory)
        return memory;
    out_of_memory();
    abort();
}

void *km_alloc(size_t count, size_t size)
{
    return km_checked(calloc(count ? count : 1, size));
}

void *km_resize(void *memory, size_t count, size_t size)
{
    return km_checked(reallocarray(memory, count ? count : 1, size));
}

/* The capacity is the count rounded up to a power of two, so it need not be stored. */
void *km_grow(void *items, size_t count, size_t size)
{
    if (!items || (count & (count - 1)) == 0)
        items = km_resize(items, 2 * count, size);
    memset((char *)items + count * size, 0, size);
    return items;
}

char *km_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return km_checked(length < 0 ? NULL : text);
}

void *km_arena_alloc(struct km_arena *arena, size_t count, size_t size)
{
    const size_t bytes = (count * size + alignof(double) - 1) / alignof(double) * alignof(double);
    if (!arena->newest || arena->used + bytes > arena->newest->size) {
        const size_t doubled = arena->newest ? 2 * arena->newest->size : FIRST_CHUNK_BYTES;
        const size_t usual = doubled < CHUNK_BYTES ? doubled : CHUNK_BYTES;
        const size_t capacity = bytes > usual ? bytes : usual;
        struct km_chunk *chunk = km_alloc(1, sizeof *chunk + capacity);
        chunk->older = arena->newest;
        chunk->size = capacity;
        *arena = (struct km_arena){chunk, 0};
    }
    void *memory = arena->newest->bytes + arena->used;
    arena->used += bytes;
    return memory;
}

void *km_arena_copy(struct km_arena *arena, const void *items, size_t count, size_t size)
{
    return count ? memcpy(km_arena_alloc(arena, count, size), items, count * size) : NULL;
}

char *km_arena_vformat(struct km_arena *arena, const char *format, va_list arguments)
{
    char line[256];
    va_list again;
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(line, sizeof line, format, arguments) + 1;
    char *text = km_arena_alloc(arena, size, 1);
    if (size <= sizeof line)
        memcpy(text, line, size);
    else
        vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

char *km_arena_format(struct km_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = km_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void km_arena_free(struct km_arena *arena)
{
    while (arena->newest) {
        struct km_chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
