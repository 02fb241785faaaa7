#pragma once

#include <stddef.h>

/* -1, 0 or 1, for a function that puts `a` and `b` in rising order. */
#define KM_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * As qsort(), which may borrow as much memory again as the items take. This borrows a few
 * megabytes at most, and returns at once if the items are in order. An item has up to 64 bytes.
 */
void km_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
