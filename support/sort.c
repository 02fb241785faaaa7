#include "support/sort.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_ITEM = 64, SMALL_PART = 1 << 16, MOST_SPLITS = 48 };

typedef int comparison(const void *, const void *);

/* Hoare's partition around the middle item. Returns the length of the first part. */
static size_t split(char *items, size_t count, size_t size, comparison *compare)
{
    alignas(max_align_t) char pivot[LARGEST_ITEM];
    char spare[LARGEST_ITEM];
    memcpy(pivot, items + (count - 1) / 2 * size, size);
    for (char *low = items, *high = items + (count - 1) * size;; low += size, high -= size) {
        while (compare(low, pivot) < 0)
            low += size;
        while (compare(high, pivot) > 0)
            high -= size;
        if (low >= high)
            return (size_t)(high - items) / size + 1;
        memcpy(spare, low, size);
        memcpy(low, high, size);
        memcpy(high, spare, size);
    }
}

void km_sort(void *items, size_t count, size_t size, comparison *compare)
{
    struct part {
        char *items;
        size_t count;
        int splits;
    } waiting[MOST_SPLITS + 1] = {{items, count}};
    for (size_t depth = count > 1; depth;) {
        const struct part part = waiting[--depth];
        size_t ordered = 1;
        while (ordered < part.count &&
               compare(part.items + (ordered - 1) * size, part.items + ordered * size) <= 0)
            ordered++;
        if (ordered >= part.count)
            continue;
        if (part.count <= SMALL_PART || part.splits == MOST_SPLITS) {
            qsort(part.items, part.count, size, compare);
            continue;
        }
        const size_t first = split(part.items, part.count, size, compare);
        waiting[depth++] =
            (struct part){part.items + first * size, part.count - first, part.splits + 1};
        waiting[depth++] = (struct part){part.items, first, part.splits + 1};
    }
}
