/* An SQLite file from anyone, opened read-only. A missing table is empty and a missing column NULL.
 */
#pragma once

#include <sqlite3.h>

#include "formats/input.h"

/* A zeroed one may be closed. */
struct km_database {
    sqlite3 *handle;
    sqlite3_stmt *query;
    int status;
    char *image; /* of a file that was piped or compressed */
};

bool km_database_open(struct km_database *database, struct km_input *input, struct km_error *error);
void km_database_close(struct km_database *database);

bool km_database_has(const struct km_database *database, const char *table);

/* Starts on a table's rows. `columns` has a space between their names. */
bool km_database_select(struct km_database *database, const char *table, const char *columns,
                        struct km_error *error);

/* The next row, or NULL at the end or at damage; km_database_sound() then says which. */
sqlite3_stmt *km_database_next(struct km_database *database);
bool km_database_sound(const struct km_database *database, struct km_error *error);
