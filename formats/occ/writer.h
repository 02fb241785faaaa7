/* Writing the records of a .occ file. */
#pragma once

#include "formats/json_writer.h"
#include "support/index.h"

/* A zeroed writer, whose `json` has been started, is ready. */
struct km_occ_writer {
    struct km_json json;
    struct km_index names, layouts;
    char *packed;
    size_t packed_size, packed_room;
};

/* Starts a record, whose members follow. */
void km_occ_begin(struct km_occ_writer *writer, const char *kind);
void km_occ_end(struct km_occ_writer *writer);

/* The number of a text, or KM_UNKNOWN for NULL. Call it between records, since it may write one. */
int km_occ_intern(struct km_occ_writer *writer, const char *text);

/* Adds a number to a packed list, and writes that list as a member. */
void km_occ_pack(struct km_occ_writer *writer, double value);
void km_occ_write_packed(struct km_occ_writer *writer, const char *key);

void km_occ_write_ints(struct km_json *json, const char *key, const int *values, int count);

void km_occ_writer_free(struct km_occ_writer *writer);
