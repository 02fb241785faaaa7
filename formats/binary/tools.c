#include "formats/binary/tools.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/text.h"

bool km_memory_file_open(struct km_memory_file *file, const void *bytes, size_t size,
                         struct km_error *error)
{
    file->descriptor = memfd_create("code", 0);
    snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    if (write(file->descriptor, bytes, size) == (ssize_t)size)
        return true;
    const int cause = errno;
    close(file->descriptor);
    file->descriptor = -1;
    return km_lack(error, "cannot hold code in memory: %s", strerror(cause));
}

const char *km_tool_complaint(char *errors)
{
    for (char *line; (line = strsep(&errors, "\n"));) {
        char *verdict = strstr(line, " error ");
        verdict = verdict ? verdict : strstr(line, " fatal ");
        if (verdict && strchr(verdict, ':'))
            return km_text_trim(strchr(verdict, ':') + 1);
    }
    return "it failed without saying why";
}
