/*
 * What kmodel remembers of this machine, in the user's cache folder. A memo holds only for the
 * same kmodel, user, host, kernel driver and permissions. Losing one only costs time.
 */
#pragma once

#include <stdio.h>

/* NULL if there is none. */
FILE *km_memo_open(const char *kind, const char *key);

/* NULL text removes it. */
void km_memo_write(const char *kind, const char *key, const char *text);

/* Writes a line that changes when the file does. `path` may be NULL. */
void km_put_stamp(FILE *stream, const char *path);

/* Writes the first lines of a file of the system, if it exists. */
void km_put_file(FILE *stream, const char *path);
