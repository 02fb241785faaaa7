/* JSON written as it is made. Inside an array, pass NULL for a key. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <yajl/yajl_gen.h>

struct km_json {
    yajl_gen generator;
    FILE *stream;
    bool break_line;
    bool terse; /* members that are null or false are left out */
};

void km_json_start(struct km_json *json, FILE *stream); /* opens the outermost object */
void km_json_finish(struct km_json *json);

/* Puts the next member or element on a line of its own. */
void km_json_break(struct km_json *json);

void km_json_object(struct km_json *json, const char *key);
void km_json_end_object(struct km_json *json);
void km_json_array(struct km_json *json, const char *key);
void km_json_end_array(struct km_json *json);

/* Unknown values (NULL, NaN, a negative count) are written as null. A number reads back exactly. */
void km_json_text(struct km_json *json, const char *key, const char *text);
void km_json_number(struct km_json *json, const char *key, double value);
void km_json_count(struct km_json *json, const char *key, int value);
void km_json_flag(struct km_json *json, const char *key, bool value);
