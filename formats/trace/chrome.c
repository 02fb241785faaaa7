#include "formats/trace/chrome.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "support/memory.h"

enum { CHUNK_BYTES = 1 << 18, LONGEST_VALUE = 16 << 20, DEEPEST = 64 };

/* Where the parser is. */
enum place { ELSEWHERE, OUTSIDE, ROOT, EVENT_LIST, EVENT, EVENT_ARGS, LIST, GPU_LIST, GPU, JOB };

#define KEY(text, key)                                                                             \
    {                                                                                              \
        text, sizeof(text) - 1, KM_KEY_##key                                                       \
    }

static const struct spelling {
    const char *text;
    size_t length;
    enum km_trace_key key;
} *const spellings[JOB + 1] = {
    [ROOT] = (const struct spelling[]){KEY("traceEvents", EVENTS),
                                       KEY("deviceProperties", GPUS),
                                       KEY("computeProperties", GPUS),
                                       KEY("distributedInfo", JOB),
                                       {0}},
    [EVENT] = (const struct spelling[]){KEY("cat", CATEGORY),
                                        KEY("name", NAME),
                                        KEY("pid", PROCESS),
                                        KEY("tid", THREAD),
                                        KEY("ts", START),
                                        KEY("dur", DURATION),
                                        KEY("args", ARGS),
                                        {0}},
    [EVENT_ARGS] = (const struct spelling[]){KEY("Input Dims", DIMS),
                                             KEY("Input dims", DIMS),
                                             KEY("Input type", TYPES),
                                             KEY("Input Strides", STRIDES),
                                             KEY("Concrete Inputs", VALUES),
                                             KEY("device", DEVICE),
                                             KEY("correlation", CORRELATION),
                                             KEY("registers per thread", REGISTERS),
                                             KEY("shared memory", SHARED),
                                             KEY("bytes", BYTES),
                                             KEY("grid", GRID),
                                             KEY("block", BLOCK),
                                             {0}},
    [GPU] = (const struct spelling[]){KEY("id", ID),
                                      KEY("name", NAME),
                                      KEY("computeMajor", MAJOR),
                                      KEY("computeMinor", MINOR),
                                      KEY("major", MAJOR),
                                      KEY("minor", MINOR),
                                      KEY("numSms", SMS),
                                      KEY("totalGlobalMem", MEMORY),
                                      KEY("warpSize", WARP),
                                      {0}},
    [JOB] = (const struct spelling[]){KEY("rank", RANK), {0}},
};

/* What an object or array is, by where it stands. */
static const struct {
    enum place parent;
    enum km_trace_key key;
    bool is_array;
    enum place place;
} nesting[] = {
    {EVENT_LIST, KM_KEY_OTHER, false, EVENT}, {EVENT, KM_KEY_ARGS, false, EVENT_ARGS},
    {OUTSIDE, KM_KEY_OTHER, false, ROOT},     {OUTSIDE, KM_KEY_OTHER, true, EVENT_LIST},
    {ROOT, KM_KEY_EVENTS, true, EVENT_LIST},  {ROOT, KM_KEY_GPUS, true, GPU_LIST},
    {ROOT, KM_KEY_JOB, false, JOB},           {GPU_LIST, KM_KEY_OTHER, false, GPU},
};

struct parser {
    km_trace_visit *visit;
    void *context;
    enum place places[DEEPEST + 1];
    int depth;
    enum km_trace_key key;
    bool first;    /* the next item is the first of its list */
    bool heard;    /* the parser has met a value since this was cleared */
    bool too_deep; /* it met more nesting than the limit */
    struct km_trace_object object;
};

/* A list that outgrows the limit on values is cut there, and then means nothing. */
static inline void append(struct km_trace_text *to, const char *text, size_t length)
{
    if (to->size + length >= to->room) {
        if (to->size > LONGEST_VALUE)
            return;
        to->room = 2 * (to->size + length) + 1;
        to->text = km_resize(to->text, to->room, 1);
    }
    *(char *)mempcpy(to->text + to->size, text, length) = '\0';
    to->size += length;
}

/* Starts an item of a list, and gives the text to write it in. */
static struct km_trace_text *next_item(struct parser *parser)
{
    struct km_trace_text *list = &parser->object.values[parser->key];
    if (!parser->first)
        append(list, parser->places[parser->depth - 1] == LIST ? "," : ";", 1);
    parser->first = false;
    return list;
}

/* What yajl calls. Each returns whether to go on. */

static int on_key(void *context, const unsigned char *bytes, size_t length)
{
    struct parser *parser = context;
    const char *text = (const char *)bytes;
    const struct spelling *spelling = spellings[parser->places[parser->depth]];
    while (spelling && spelling->text &&
           (spelling->length != length || memcmp(spelling->text, text, length) != 0))
        spelling++;
    parser->key = spelling ? spelling->key : KM_KEY_OTHER;
    parser->heard = true;
    if (parser->key) {
        parser->object.values[parser->key].size = 0;
    } else if (parser->places[parser->depth] == EVENT_ARGS && memchr(text, '.', length) &&
               memmem(text, length, "__", 2)) {
        parser->key = KM_KEY_COUNTERS;
        append(&parser->object.values[KM_KEY_COUNTERS], ";", 1);
        append(&parser->object.values[KM_KEY_COUNTERS], text, length);
        append(&parser->object.values[KM_KEY_COUNTERS], ";", 1);
    }
    return true;
}

static int on_number(void *context, const char *text, size_t length)
{
    struct parser *parser = context;
    parser->heard = true;
    if (parser->places[parser->depth] == LIST)
        append(next_item(parser), text, length);
    else if (parser->key >= KM_KEY_NAME)
        append(&parser->object.values[parser->key], text, length);
    return true;
}

/* Fractions, such as a learning rate, change from call to call and leave the work as it is. */
static bool is_fraction(const char *text, size_t length)
{
    const char *point = memchr(text, '.', length);
    return point && point < text + length - 1;
}

static int on_string(void *context, const unsigned char *bytes, size_t length)
{
    const struct parser *parser = context;
    const char *text = (const char *)bytes;
    if (length && parser->key == KM_KEY_VALUES &&
        (is_fraction(text, length) || memchr(text, ';', length)))
        return on_number(context, "?", 1);
    return on_number(context, text, length);
}

static int on_null(void *context)
{
    return on_number(context, "", 0);
}

static enum place place_of(const struct parser *parser, bool is_array)
{
    const enum place parent = parser->places[parser->depth];
    if (is_array && (parent == LIST || (parent == EVENT_ARGS && parser->key >= KM_KEY_DIMS &&
                                        parser->key <= KM_KEY_BLOCK)))
        return LIST;
    for (size_t i = 0; i < KM_COUNT(nesting) && parent != ELSEWHERE; i++)
        if (nesting[i].parent == parent && nesting[i].key == parser->key &&
            nesting[i].is_array == is_array)
            return nesting[i].place;
    return ELSEWHERE;
}

static int on_start(struct parser *parser, bool is_array)
{
    const enum place place = place_of(parser, is_array);
    parser->too_deep = parser->depth == DEEPEST;
    if (parser->too_deep)
        return false;
    if (place == LIST && parser->places[parser->depth] == LIST)
        append(next_item(parser), "[", 1);
    if (place == EVENT || place == GPU || place == JOB)
        for (int key = KM_KEY_NAME; key < KM_TRACE_KEYS; key++) {
            parser->object.values[key].size = 0;
            *parser->object.values[key].text = '\0';
        }
    parser->places[++parser->depth] = place;
    parser->key = place == LIST ? parser->key : KM_KEY_OTHER;
    parser->first = parser->heard = true;
    return true;
}

static int on_object(void *context)
{
    return on_start(context, false);
}

static int on_array(void *context)
{
    return on_start(context, true);
}

static int on_end(void *context)
{
    struct parser *parser = context;
    const enum place place = parser->places[parser->depth--];
    parser->first = false;
    if (place == LIST && parser->places[parser->depth] == LIST) {
        append(&parser->object.values[parser->key], "]", 1);
        return true;
    }
    if (place == EVENT || place == GPU || place == JOB) {
        parser->object.part = place == EVENT ? KM_TRACE_EVENT
                              : place == GPU ? KM_TRACE_GPU
                                             : KM_TRACE_JOB;
        parser->visit(parser->context, &parser->object);
    }
    parser->key = KM_KEY_OTHER;
    return true;
}

static bool explain(const struct parser *parser, yajl_handle yajl, size_t offset,
                    struct km_error *error)
{
    offset += yajl_get_bytes_consumed(yajl);
    if (parser->too_deep)
        return km_fail(error, "byte %zu: its JSON is nested deeper than the limit of %d", offset,
                       DEEPEST);
    unsigned char *reason = yajl_get_error(yajl, 0, NULL, 0);
    km_fail(error, "byte %zu: its JSON is broken (%.*s); export the trace again", offset,
            (int)strcspn((char *)reason, ".\n"), reason);
    yajl_free_error(yajl, reason);
    return false;
}

static bool parse(struct parser *parser, FILE *stream, struct km_error *error)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_end};
    yajl_handle yajl = yajl_alloc(&callbacks, NULL, parser);
    yajl_config(yajl, yajl_dont_validate_strings, 1);
    unsigned char *chunk = km_alloc(CHUNK_BYTES, 1);
    size_t heard_at = 0;
    bool ok = true;
    for (size_t offset = 0, size; ok && (size = fread(chunk, 1, CHUNK_BYTES, stream));
         offset += size) {
        parser->heard = false;
        ok =
            yajl_parse(yajl, chunk, size) == yajl_status_ok || explain(parser, yajl, offset, error);
        heard_at = parser->heard ? offset : heard_at;
        if (ok && offset - heard_at >= LONGEST_VALUE)
            ok = km_fail(error, "byte %zu: a value is longer than the limit of %d MiB", heard_at,
                         LONGEST_VALUE >> 20);
    }
    free(chunk);
    yajl_free(yajl);
    return ok;
}

bool km_trace_stream(FILE *stream, km_trace_visit *visit, void *context, bool *cut,
                     struct km_error *error)
{
    struct parser parser = {visit, context, {OUTSIDE}};
    for (int key = 0; key < KM_TRACE_KEYS; key++)
        append(&parser.object.values[key], "", 0);
    const bool ok = parse(&parser, stream, error);
    for (int key = 0; key < KM_TRACE_KEYS; key++)
        free(parser.object.values[key].text);
    *cut = parser.depth > 0;
    return ok;
}

double km_trace_number(const struct km_trace_object *object, enum km_trace_key key)
{
    const char *text = object->values[key].text;
    char *end;
    const double value = strtod(text, &end);
    return end > text && !*end && isfinite(value) ? value : NAN;
}

int km_trace_whole(const struct km_trace_object *object, enum km_trace_key key, int otherwise)
{
    const double value = km_trace_number(object, key);
    return value >= 0 && value <= INT32_MAX ? (int)value : otherwise;
}

bool km_trace_ns(const struct km_trace_object *object, enum km_trace_key key, int64_t *ns)
{
    const char *text = object->values[key].text;
    const char *at = text;
    int64_t value = 0;
    for (; *at >= '0' && *at <= '9' && value < INT64_MAX / 100000 * 4; at++)
        value = 10 * value + (*at - '0');
    if (at > text && (!*at || (*at == '.' && !strpbrk(at, "eE")))) {
        at += *at == '.';
        for (int digit = 0; digit < 3; digit++)
            value = 10 * value + (*at >= '0' && *at <= '9' ? *at++ - '0' : 0);
        *ns = value + (*at >= '5' && *at <= '9');
        return true;
    }
    const double rough = 1e3 * km_trace_number(object, key);
    *ns = fabs(rough) < 4e18 ? llround(rough) : 0;
    return fabs(rough) < 4e18;
}
