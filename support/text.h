/* Text as people save it, and names as they may safely be shown. */
#pragma once

#include <stdio.h>

#include "support/memory.h"

/*
 * Reads the rest of a stream, up to `limit` bytes, as UTF-8 or as the UTF-16 that a byte-order mark
 * names. Yields UTF-8 with no mark, "\n" for every line ending and a final NUL. The caller frees.
 */
bool km_text_read(FILE *stream, size_t limit, char **text, size_t *size, struct km_error *error);

/* As km_text_read(), from a path, with the path in any message. */
bool km_text_load(const char *path, size_t limit, char **text, struct km_error *error);

/* Whether these first bytes of a file carry the byte-order mark of UTF-16. */
bool km_text_is_utf16(const char *bytes, size_t size);

/* Whether text is valid UTF-8 with no control characters. */
bool km_text_is_clean(const char *text, size_t size);

/* A copy with U+FFFD for each bad byte and control character. The caller frees. */
char *km_text_clean(const char *text, size_t size);

/* As km_arena_vformat(), cleaned. */
__attribute__((format(printf, 2, 0))) const char *
km_text_vformat(struct km_arena *arena, const char *format, va_list arguments);

/* Copies text, cleaned, into another field of `capacity` bytes, cutting between characters. */
void km_text_copy(char *field, size_t capacity, const char *text);

/* The terminal columns that clean text takes. */
int km_text_width(const char *text);

/* How many leading bytes of clean text fit in `width` columns. */
size_t km_text_fit(const char *text, int width);

/* Cuts white space from both ends, in place. */
char *km_text_trim(char *text);

/* The fewest insertions, deletions and changes between two short words, ignoring case. */
int km_text_distance(const char *a, const char *b);

/* Equality where NULL equals only NULL. */
bool km_text_equal(const char *a, const char *b);

bool km_text_starts(const char *text, const char *prefix);
bool km_text_ends(const char *text, const char *suffix);

/* Whether the text holds, or starts with, any of the `count` others. */
bool km_text_holds_any(const char *text, const char *const *parts, size_t count);
bool km_text_starts_any(const char *text, const char *const *prefixes, size_t count);

/* "s" unless there is exactly one. */
const char *km_plural(double count);
