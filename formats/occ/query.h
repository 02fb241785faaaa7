/* The query that sources were saved with. Its declared counts are saved with their kernels. */
#pragma once

#include "formats/occ/reader.h"
#include "formats/occ/writer.h"

void km_occ_write_query(struct km_json *json, const struct km_query *query);
void km_occ_read_query(struct km_occ_reader *reader, const struct km_node *object);
