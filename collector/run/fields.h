/*
 * The lines that pass between kmodel, kmodel-cuda and the injected library: a keyword, then fields,
 * all separated by tabs. docs/hardware.md lists them.
 */
#pragma once

#include <stdio.h>

#include "model/profile/kernel.h"

/* Each cuts the next field from `*rest`. One that is missing or malformed is "", -1 or NaN. */
char *km_field_text(char **rest);
long long km_field_long(char **rest);
int km_field_int(char **rest);
double km_field_number(char **rest);

/* Cuts a field NAME=VALUE and returns the name, or NULL when no field is left. */
const char *km_field_pair(char **rest, double *value);

void km_field_launch(char **rest, struct km_launch *launch);

/* Each writes a tab and then its fields. A tab or a line break in text becomes a space. */
void km_put_text(FILE *stream, const char *text);
void km_put_launch(FILE *stream, const struct km_launch *launch);

/* Writes a whole line that has one text. */
void km_put_line(FILE *stream, const char *keyword, const char *text);

struct km_line_kind {
    const char *keyword;
    void (*take)(void *context, char *fields);
};

/*
 * Hands each whole line to the row of its keyword, if there is one, and returns the bytes of those
 * lines. `kinds` ends with a NULL keyword.
 */
size_t km_lines_read(FILE *stream, const struct km_line_kind *kinds, void *context);
