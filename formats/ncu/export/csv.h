/* Nsight Compute's CSV, a line at a time. */
#pragma once

#include "formats/lines.h"
#include "formats/ncu/export/launches.h"

struct km_ncu_csv;

struct km_ncu_csv *km_ncu_csv_create(struct km_line_reader *lines, struct km_launches *launches);
void km_ncu_csv_destroy(struct km_ncu_csv *reader);

/* Starts a table, whose header is the present line. */
void km_ncu_csv_start(struct km_ncu_csv *reader, char delimiter, bool sideways);

/* Takes the row that starts on the present line. */
bool km_ncu_csv_line(struct km_ncu_csv *reader, struct km_error *error);

/* Puts the table's launches in the profile. */
bool km_ncu_csv_end(struct km_ncu_csv *reader, struct km_error *error);
