/* INI files, as people save them, with the line of each setting. */
#pragma once

#include <dirent.h>

#include "support/error.h"

enum { KM_INI_LARGEST_FILE = 1 << 20, KM_INI_LONGEST_LINE = 900, KM_INI_MOST_ENTRIES = 512 };

struct km_ini_entry {
    const char *section, *name; /* in lower case; the section is "" before the first */
    const char *value;          /* never empty, and without its quotes or comment */
    int line;
    const char *written; /* the value as it stands, with its quotes and comment */
};

struct km_ini {
    struct km_ini_entry *entries; /* in the file's order; no two have one section and name */
    size_t count;
    char *text;
    void *dictionary;
};

/* Reads a file. A message names the path and the line. Free `ini` whether or not this succeeds. */
bool km_ini_read(const char *path, struct km_ini *ini, struct km_error *error);

void km_ini_free(struct km_ini *ini);

/* As scandir(), for a folder's INI files that are not hidden, in the order of their names. */
int km_ini_list(const char *folder, struct dirent ***entries);
