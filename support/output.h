/* Writing a file whole or not at all. A full disk or an interrupt leaves any older file as it was.
 */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "support/error.h"

struct km_output {
    FILE *stream;
    char *path;
    char *temporary; /* NULL when `path` is a pipe or a device, which is written in place */
    sigset_t signals;
};

/* Starts a file. Interrupts wait until it is committed, so write it promptly. */
bool km_output_open(struct km_output *output, const char *path, struct km_error *error);

/* Puts the file in place. Without `replace` it fails if the name has been taken meanwhile. */
bool km_output_commit(struct km_output *output, bool replace, struct km_error *error);

/* All of the above for bytes that are ready. */
bool km_output_write(const char *path, const void *bytes, size_t size, bool replace,
                     struct km_error *error);

/* Fails if `path` is an existing file that does not end in `extension`, and so is not ours to
 * replace. */
bool km_output_may_replace(const char *path, const char *extension, struct km_error *error);

/* Fails as a write to `path` would, without writing. For use before long work. */
bool km_output_check(const char *path, struct km_error *error);

bool km_output_is_taken(const char *path);

/*
 * `stem`, else "stem-2", "stem-3"...: the first that is free with each of the NULL-ended
 * `extensions`, such as ".occ". Another process may take it first, so ask again if a write fails
 * and the name is taken. The caller frees.
 */
char *km_output_free_stem(const char *stem, const char *const *extensions);

/* Whether `path` is this regular file, which may be "-" for standard input. */
bool km_is_same_file(const char *path, const char *file);

/* Whether two outputs would be one file. Neither need exist. */
bool km_is_same_place(const char *a, const char *b);

/* Whether it names a descriptor, a pipe or a device. */
bool km_output_is_stream(const char *path);
