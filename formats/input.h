/* A file as a format's reader gets it: opened, unpacked if it was gzip or zstd, and peeked at. */
#pragma once

#include <stdio.h>

#include "support/error.h"

enum { KM_HEAD_BYTES = 64 * 1024, KM_MOST_UTF16_BYTES = 1 << 30 };

/* The most that a compressed file may unpack to. */
#define KM_MOST_UNPACKED_BYTES (64ULL << 30)

struct km_input {
    const char *name; /* for messages */
    const char *path; /* NULL unless it is a plain, unpacked file that can be opened again */
    FILE *stream;     /* from the first byte; it can seek only if `path` is set */
    const char *head; /* the first bytes, with a NUL after them */
    size_t head_size;
    const char *damage; /* set once unpacking has met the end of a cut file, or bad data */
    bool corrupt;       /* bad data, after which none of the bytes can be trusted */
    bool holds_nothing; /* set by a reader that fails only because the file has no CUDA code */
    struct km_unpacker *unpacker;
};

/* Opens a path, or standard input for "-". The input must stay where it is until it is closed. */
bool km_input_open(struct km_input *input, const char *path, struct km_error *error);

/* Whether the head holds this ASCII text, in UTF-8 or in the UTF-16 that its first bytes name. */
bool km_input_mentions(const struct km_input *input, const char *text);
bool km_input_mentions_in_any_case(const struct km_input *input, const char *lower_case);

/* Whether the first character, after any byte-order mark and white space, is "{". */
bool km_input_starts_object(const struct km_input *input);

/* Makes the unread stream one of UTF-8 with no byte-order mark. UTF-16 is converted in memory. */
bool km_input_as_text(struct km_input *input, struct km_error *error);

/* Moves the head, but not the stream, further into a long, plain UTF-8 text. False at its end. */
bool km_input_peek_further(struct km_input *input);

/* Copies the rest of the stream to an open file. It fails past `limit` bytes, a number of GiB. */
bool km_input_copy(struct km_input *input, int file, unsigned long long limit,
                   struct km_error *error);

/* Unpacks what the reader left, since the checksum comes last. */
void km_input_finish(struct km_input *input);

/* Moves ahead. False if the input ends first. */
bool km_input_skip(struct km_input *input, size_t size);

void km_input_close(struct km_input *input);
