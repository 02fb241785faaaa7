#include "formats/json_writer.h"

#include <math.h>
#include <string.h>

#include "support/units.h"

static void print(void *context, const char *text, size_t size)
{
    struct km_json *json = context;
    if (json->break_line && *text != ',') {
        json->break_line = false;
        fputs_unlocked("\n", json->stream);
    }
    fwrite_unlocked(text, 1, size, json->stream);
}

void km_json_start(struct km_json *json, FILE *stream)
{
    *json = (struct km_json){yajl_gen_alloc(NULL), stream, false};
    yajl_gen_config(json->generator, yajl_gen_print_callback, print, json);
    yajl_gen_map_open(json->generator);
}

void km_json_finish(struct km_json *json)
{
    yajl_gen_map_close(json->generator);
    yajl_gen_free(json->generator);
    fputc('\n', json->stream);
}

void km_json_break(struct km_json *json)
{
    json->break_line = true;
}

static void string(struct km_json *json, const char *text)
{
    if (text)
        yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text));
}

void km_json_object(struct km_json *json, const char *key)
{
    string(json, key);
    yajl_gen_map_open(json->generator);
}

void km_json_end_object(struct km_json *json)
{
    yajl_gen_map_close(json->generator);
}

void km_json_array(struct km_json *json, const char *key)
{
    string(json, key);
    yajl_gen_array_open(json->generator);
}

void km_json_end_array(struct km_json *json)
{
    yajl_gen_array_close(json->generator);
}

void km_json_text(struct km_json *json, const char *key, const char *text)
{
    if (json->terse && key && !text)
        return;
    string(json, key);
    if (text)
        string(json, text);
    else
        yajl_gen_null(json->generator);
}

void km_json_number(struct km_json *json, const char *key, double value)
{
    if (!isfinite(value)) {
        km_json_text(json, key, NULL);
        return;
    }
    const struct km_shown number = km_show_exact(value);
    string(json, key);
    yajl_gen_number(json->generator, number.text, strlen(number.text));
}

void km_json_count(struct km_json *json, const char *key, int value)
{
    km_json_number(json, key, value < 0 ? NAN : (double)value);
}

void km_json_flag(struct km_json *json, const char *key, bool value)
{
    if (json->terse && key && !value)
        return;
    string(json, key);
    yajl_gen_bool(json->generator, value);
}
