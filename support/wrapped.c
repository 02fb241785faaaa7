/*
 * The linker sends every allocation of the command's static libraries here. Some of those would
 * crash when memory runs out, and others would blame the file.
 */
#include "support/memory.h"

void *km_real_malloc(size_t size) __asm__("__real_malloc");
void *km_real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *km_real_realloc(void *memory, size_t size) __asm__("__real_realloc");
void *km_wrapped_malloc(size_t size) __asm__("__wrap_malloc");
void *km_wrapped_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *km_wrapped_realloc(void *memory, size_t size) __asm__("__wrap_realloc");

void *km_wrapped_malloc(size_t size)
{
    return km_checked(km_real_malloc(size));
}

void *km_wrapped_calloc(size_t count, size_t size)
{
    return km_checked(km_real_calloc(count, size));
}

void *km_wrapped_realloc(void *memory, size_t size)
{
    void *moved = km_real_realloc(memory, size);
    return size ? km_checked(moved) : moved;
}
