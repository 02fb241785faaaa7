/* A trace's timelines and operators. Their records follow those of all the kernels. */
#pragma once

#include "formats/occ/reader.h"
#include "formats/occ/writer.h"

/* The members of a timeline's object, less its slices. */
void km_occ_write_timeline(struct km_json *json, const struct km_timeline *timeline);

void km_occ_write_trace(struct km_occ_writer *writer, const struct km_profile *profile);

void km_occ_read_timeline(struct km_occ_reader *reader, const struct km_node *object);
void km_occ_read_operator(struct km_occ_reader *reader, const struct km_node *object);
void km_occ_read_calls(struct km_occ_reader *reader, const struct km_node *object);
