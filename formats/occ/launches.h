/* A kernel's durations and metrics. Their records follow the kernel's own. */
#pragma once

#include "formats/occ/reader.h"
#include "formats/occ/writer.h"

void km_occ_write_launches(struct km_occ_writer *writer, const struct km_kernel *kernel);

/* The durations alone, as records of that kind. */
void km_occ_write_durations(struct km_occ_writer *writer, const char *kind,
                            const struct km_kernel *kernel);

void km_occ_read_durations(struct km_occ_reader *reader, const struct km_node *object);
void km_occ_read_layout(struct km_occ_reader *reader, const struct km_node *object);
void km_occ_read_counted(struct km_occ_reader *reader, const struct km_node *object);
void km_occ_read_typical(struct km_occ_reader *reader, const struct km_node *object);

/* The kernel that a record of that kind belongs to. NULL, and a fault, before the file's first. */
struct km_kernel *km_occ_newest_kernel(struct km_occ_reader *reader, const char *kind);
