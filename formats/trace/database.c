#include "formats/trace/database.h"

#include <stdlib.h>
#include <string.h>

#include "support/memory.h"

enum { MOST_PIPED_BYTES = 1 << 30, LONGEST_VALUE = 16 << 20 };

/* Views do not count, since one may compute without end. With a NULL column, asks for the table. */
static bool exists(const struct km_database *database, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(database->handle, NULL, table, column, NULL, NULL, NULL,
                                         NULL, NULL) == SQLITE_OK;
}

bool km_database_has(const struct km_database *database, const char *table)
{
    return exists(database, table, NULL);
}

bool km_database_sound(const struct km_database *database, struct km_error *error)
{
    return database->status == SQLITE_OK || database->status == SQLITE_DONE ||
           km_fail(error,
                   "SQLite cannot read it (%s); export it again with `nsys export --type sqlite`",
                   sqlite3_errmsg(database->handle));
}

bool km_database_select(struct km_database *database, const char *table, const char *columns,
                        struct km_error *error)
{
    sqlite3_finalize(database->query);
    database->query = NULL;
    if (!km_database_has(database, table))
        return true;
    struct km_arena arena = {0};
    char *rest = km_arena_format(&arena, "%s", columns);
    const char *list = NULL;
    for (const char *column; (column = strsep(&rest, " "));)
        list = km_arena_format(&arena, exists(database, table, column) ? "%s%s[%s]" : "%s%sNULL",
                               list ? list : "", list ? "," : "", column);
    database->status = sqlite3_prepare_v2(database->handle,
                                          km_arena_format(&arena, "SELECT %s FROM %s", list, table),
                                          -1, &database->query, NULL);
    km_arena_free(&arena);
    return km_database_sound(database, error);
}

sqlite3_stmt *km_database_next(struct km_database *database)
{
    database->status = database->query ? sqlite3_step(database->query) : SQLITE_DONE;
    return database->status == SQLITE_ROW ? database->query : NULL;
}

/* SQLite needs to seek, so what was piped or compressed is read into memory. */
static bool load(struct km_input *input, char **image, size_t *size, struct km_error *error)
{
    for (size_t room = KM_HEAD_BYTES; room <= MOST_PIPED_BYTES; room *= 2) {
        *image = km_resize(*image, room + 1, 1);
        *size += fread(*image + *size, 1, room + 1 - *size, input->stream);
        if (*size <= room)
            return true;
    }
    return km_fail(error,
                   "is larger than the limit of %d MiB for an export that is piped or "
                   "compressed; give it as a plain file",
                   MOST_PIPED_BYTES >> 20);
}

bool km_database_open(struct km_database *database, struct km_input *input, struct km_error *error)
{
    size_t size = 0;
    if (!input->path && !load(input, &database->image, &size, error))
        return false;
    /* A path must not read as a URI. */
    char *path = !input->path ? km_format(":memory:")
                              : km_format("%s%s", *input->path == '/' ? "" : "./", input->path);
    database->status =
        sqlite3_open_v2(path, &database->handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    free(path);
    if (database->status == SQLITE_OK && database->image)
        database->status =
            sqlite3_deserialize(database->handle, "main", (unsigned char *)database->image,
                                (int64_t)size, (int64_t)size, SQLITE_DESERIALIZE_READONLY);
    if (!km_database_sound(database, error))
        return false;
    sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_drop_modules(database->handle, NULL);
    database->status = sqlite3_exec(database->handle,
                                    "PRAGMA trusted_schema=OFF; PRAGMA cell_size_check=ON; "
                                    "SELECT count(*) FROM sqlite_master",
                                    NULL, NULL, NULL);
    return km_database_sound(database, error);
}

void km_database_close(struct km_database *database)
{
    sqlite3_finalize(database->query);
    sqlite3_close(database->handle);
    free(database->image);
}
