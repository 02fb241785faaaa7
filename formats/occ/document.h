/* Version 1: one document with lists of sources, devices and kernels. JSON results have this form
 * too. */
#pragma once

#include "formats/occ/reader.h"
#include "formats/occ/writer.h"

/* Every duration and metric of a kernel, without which a document cannot be opened again. */
void km_occ_write_bulk(struct km_json *json, const struct km_kernel *kernel);

bool km_occ_read_document(struct km_occ_reader *reader, const struct km_node *root);
