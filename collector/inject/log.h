/* This process's log in the folder of the run. It is the library's only way to report. */
#pragma once

#include <stdio.h>

#include "model/profile/kernel.h"
#include "support/error.h"

bool km_log_create(const char *folder);

/* Lines go between these two. Ending appends them to the file, where a crash cannot lose them. */
FILE *km_log_begin(void);
void km_log_end(void);

/* Ends as well, but may leave the lines for a later end to append. */
void km_log_defer(void);

/* Whether this thread is between a begin and its end. */
bool km_log_is_open(void);

/* Appends what has been deferred and then a line, without allocating. */
void km_log_last_words(const char *line);

/* Launches that the log cannot tell apart. */
struct km_shape {
    int device;
    unsigned range; /* from km_nvtx_range() */
    const char *name;
    struct km_launch launch;
};

/* The number of a shape, which is first described if it is new. Call it between the two above. */
size_t km_log_shape(const struct km_shape *shape);

/* Logs something that the user should know. A gap says that launches are missing from the run. */
KM_PRINTF(2) void km_log_say(const char *keyword, const char *format, ...);

#define km_log_note(...) km_log_say("note", __VA_ARGS__)
#define km_log_gap(...) km_log_say("gap", __VA_ARGS__)

/* Writes a file beside the log. */
void km_log_attach(const char *suffix, const void *bytes, size_t size);
