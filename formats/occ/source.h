/* Where the facts came from, and what holds for the whole of them. */
#pragma once

#include "formats/occ/reader.h"
#include "formats/occ/writer.h"

/* Names in a file, by the enums' values; NULL for unknown. */
extern const char *const km_occ_caches[3];
extern const char *const km_occ_timings[3];

void km_occ_write_source(struct km_json *json, const struct km_source *source);
void km_occ_read_source(struct km_occ_reader *reader, const struct km_node *object);

/* The notes and the transfers. */
void km_occ_write_totals(struct km_json *json, const struct km_profile *profile);
void km_occ_read_totals(struct km_occ_reader *reader, const struct km_node *root);
