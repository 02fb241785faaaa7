/* A kernel's counts by instruction. Neither its source text nor its machine code is saved. */
#pragma once

#include "formats/occ/reader.h"
#include "formats/occ/writer.h"

/* `listing` may be NULL. */
void km_occ_write_listing(struct km_occ_writer *writer, const struct km_listing *listing);

/* It is that of the newest kernel. */
void km_occ_read_listing(struct km_occ_reader *reader, const struct km_node *object);
