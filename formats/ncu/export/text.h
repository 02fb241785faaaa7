/* Nsight Compute's plain text, a line at a time. */
#pragma once

#include "formats/lines.h"
#include "formats/ncu/export/launches.h"

struct km_ncu_text;

struct km_ncu_text *km_ncu_text_create(struct km_line_reader *lines, struct km_launches *launches);
void km_ncu_text_destroy(struct km_ncu_text *reader);

/* Whether a line is the heading of a process or a launch. */
bool km_is_ncu_heading(const char *line);

/* Takes the present line, which may be the program's own output. */
bool km_ncu_text_line(struct km_ncu_text *reader, struct km_error *error);

/* Puts the launches so far in the profile. */
bool km_ncu_text_end(struct km_ncu_text *reader, struct km_error *error);
