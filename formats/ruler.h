/* A table in plain text, whose columns a line of dashes marks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { KM_MOST_RULED_COLUMNS = 32 };

struct km_ruler {
    size_t count;
    size_t starts[KM_MOST_RULED_COLUMNS], ends[KM_MOST_RULED_COLUMNS]; /* in characters */
};

/* Whether a line is such a rule, of two columns or more. If so, it sets the ruler. */
bool km_ruler_read(const char *line, struct km_ruler *ruler);

/*
 * Cuts a line into the ruler's columns, in place, with no space around the cells. If it has text
 * between the columns, returns false and leaves it whole. The last column may run on.
 */
bool km_ruler_split(const struct km_ruler *ruler, char *line, const char **cells);
