/* A device in full, as the members of an object. */
#pragma once

#include "formats/occ/reader.h"
#include "formats/occ/writer.h"

void km_occ_write_device(struct km_json *json, const struct km_device *device);
void km_occ_read_device(struct km_occ_reader *reader, const struct km_node *object,
                        struct km_device *gpu);

/* Reads it as the next of the file's own. */
void km_occ_add_device(struct km_occ_reader *reader, const struct km_node *object);
