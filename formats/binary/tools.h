/* NVIDIA's tools need files that they can seek in. These live in memory, and leave nothing behind.
 */
#pragma once

#include "support/process.h"

struct km_memory_file {
    int descriptor;
    char path[32]; /* by which a child process opens it */
};

bool km_memory_file_open(struct km_memory_file *file, const void *bytes, size_t size,
                         struct km_error *error);

/* The first line that a tool printed about a failure, without the tool's name. It changes `errors`.
 */
const char *km_tool_complaint(char *errors);
