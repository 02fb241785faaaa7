/* A list of texts that it borrows, such as the values of a repeatable option. */
#pragma once

#include <stddef.h>

enum { MOST_REPEATS = 256 };

struct texts {
    const char *items[MOST_REPEATS];
    size_t count;
};
