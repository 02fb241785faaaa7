#include "formats/json_node.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "support/text.h"

enum { DEEPEST = 64, PIECE_BYTES = 1 << 18, TAKEN_DEPTH = 2 };

/* The children of every open container lie on one stack, each run of them after its container. */
struct builder {
    struct km_tree *tree;
    const struct km_taker *taker;
    struct km_arena elements; /* of those that go to the taker */
    bool taking, refused;
    size_t held; /* bytes read since those were last freed */
    const char *key;
    struct km_node *stack;
    size_t height, capacity, pushes;
    size_t open[DEEPEST];
    int depth;
};

static struct km_arena *arena_of(struct builder *builder)
{
    return builder->taking ? &builder->elements : &builder->tree->arena;
}

/* Called when the node on top of the stack is whole. */
static int finish(struct builder *builder)
{
    if (!builder->taking || builder->depth != TAKEN_DEPTH)
        return true;
    builder->refused =
        !builder->taker->take(&builder->stack[--builder->height], builder->taker->context);
    if (builder->held) {
        km_arena_free(&builder->elements);
        builder->held = 0;
    }
    return !builder->refused;
}

static void push(struct builder *builder, struct km_node node)
{
    if (builder->height == builder->capacity) {
        builder->capacity = 2 * builder->capacity + 256;
        builder->stack = km_resize(builder->stack, builder->capacity, sizeof *builder->stack);
    }
    node.key = builder->key;
    builder->stack[builder->height++] = node;
    builder->key = NULL;
    builder->pushes++;
}

static const char *keep(struct builder *builder, const void *text, size_t size)
{
    return memcpy(km_arena_alloc(arena_of(builder), size + 1, 1), text, size);
}

static int on_null(void *builder)
{
    push(builder, (struct km_node){.kind = KM_NODE_NULL});
    return finish(builder);
}

static int on_flag(void *builder, int value)
{
    push(builder, (struct km_node){.kind = value ? KM_NODE_TRUE : KM_NODE_FALSE});
    return finish(builder);
}

static int on_number(void *builder, const char *text, size_t size)
{
    char few[32] = "";
    const char *ended = size < sizeof few ? memcpy(few, text, size) : keep(builder, text, size);
    push(builder, (struct km_node){.number = km_scan_number(&ended), .kind = KM_NODE_NUMBER});
    return finish(builder);
}

static int on_text(void *builder, const unsigned char *text, size_t size)
{
    push(builder, (struct km_node){.text = keep(builder, text, size), .kind = KM_NODE_TEXT});
    return finish(builder);
}

static int on_key(void *builder, const unsigned char *text, size_t size)
{
    ((struct builder *)builder)->key = keep(builder, text, size);
    return true;
}

static int open_container(struct builder *builder, enum km_node_kind kind)
{
    if (builder->depth == DEEPEST)
        return false;
    builder->open[builder->depth++] = builder->height;
    builder->taking |= builder->taker && builder->depth == TAKEN_DEPTH && kind == KM_NODE_ARRAY &&
                       km_text_equal(builder->key, builder->taker->key);
    push(builder, (struct km_node){.kind = kind});
    return true;
}

static int on_object(void *builder)
{
    return open_container(builder, KM_NODE_OBJECT);
}

static int on_array(void *builder)
{
    return open_container(builder, KM_NODE_ARRAY);
}

static int on_end(void *context)
{
    struct builder *builder = context;
    const size_t at = builder->open[--builder->depth];
    struct km_node *container = &builder->stack[at];
    builder->taking &= builder->depth >= TAKEN_DEPTH;
    container->count = (uint32_t)(builder->height - at - 1);
    container->children =
        km_arena_copy(arena_of(builder), container + 1, container->count, sizeof *container);
    builder->height = at + 1;
    return finish(builder);
}

static size_t count_lines(const char *bytes, size_t size)
{
    size_t lines = 0;
    for (const char *at = bytes; (at = memchr(at, '\n', size - (size_t)(at - bytes))); at++)
        lines++;
    return lines;
}

static bool explain(yajl_handle parser, const struct builder *builder, size_t line,
                    struct km_error *error)
{
    if (builder->refused)
        return km_fail_at(error, "line %zu", line);
    char *fault = (char *)yajl_get_error(parser, false, NULL, 0);
    km_fail(error, "line %zu: %s; correct it, or copy the file again", line,
            builder->depth == DEEPEST ? "it nests deeper than the limit of 64"
                                      : km_text_trim(fault));
    yajl_free_error(parser, (unsigned char *)fault);
    return false;
}

/* yajl scans an unfinished text again with each piece, so pieces grow while one lasts. */
static bool parse(yajl_handle parser, struct builder *builder, FILE *stream, size_t limit,
                  struct km_error *error)
{
    char *piece = NULL;
    size_t line = 1;
    bool ok = true;
    for (size_t room = PIECE_BYTES, size = 1; ok && size;) {
        const size_t pushes = builder->pushes;
        piece = km_resize(piece, room, 1);
        size = fread(piece, 1, room, stream);
        builder->held += size;
        if (builder->held > limit) {
            ok = km_fail(error, "is larger than the limit of %zu MiB", limit >> 20);
            break;
        }
        ok = (size ? yajl_parse(parser, (unsigned char *)piece, size)
                   : yajl_complete_parse(parser)) == yajl_status_ok;
        line += count_lines(piece, ok || !size ? size : yajl_get_bytes_consumed(parser));
        ok = ok || explain(parser, builder, line, error);
        room = pushes == builder->pushes ? 2 * room : PIECE_BYTES;
    }
    free(piece);
    return ok;
}

bool km_tree_read(FILE *stream, size_t limit, const struct km_taker *taker, struct km_tree *tree,
                  struct km_error *error)
{
    static const yajl_callbacks callbacks = {on_null,   on_flag,  NULL,      NULL,
                                             on_number, on_text,  on_object, on_key,
                                             on_end,    on_array, on_end};
    struct builder builder = {tree, taker};
    *tree = (struct km_tree){0};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &builder);
    yajl_config(parser, yajl_dont_validate_strings, true); /* the profile cleans what it keeps */
    const bool parsed = parse(parser, &builder, stream, limit, error) && builder.stack;
    if (parsed)
        tree->root = *builder.stack;
    else
        km_tree_free(tree);
    yajl_free(parser);
    free(builder.stack);
    km_arena_free(&builder.elements);
    return parsed;
}

void km_tree_free(struct km_tree *tree)
{
    km_arena_free(&tree->arena);
}

const struct km_node *km_node_member(const struct km_node *object, const char *key)
{
    for (size_t i = object && object->kind == KM_NODE_OBJECT ? object->count : 0; i-- > 0;)
        if (*object->children[i].key == *key && strcmp(object->children[i].key, key) == 0)
            return &object->children[i];
    return NULL;
}

size_t km_node_count(const struct km_node *container)
{
    return container ? container->count : 0;
}

const char *km_node_text(const struct km_node *node)
{
    return node && node->kind == KM_NODE_TEXT ? node->text : NULL;
}

double km_node_number(const struct km_node *node)
{
    return node && node->kind == KM_NODE_NUMBER ? node->number : NAN;
}

/* Up to 15 digits over a power of ten is exact, and far quicker than strtod. */
double km_scan_number(const char **text)
{
    const char *at = *text;
    uint64_t digits = 0;
    double scale = 1;
    for (; *at >= '0' && *at <= '9'; at++)
        digits = 10 * digits + (uint64_t)(*at - '0');
    if (*at == '.')
        for (at++; *at >= '0' && *at <= '9'; at++) {
            digits = 10 * digits + (uint64_t)(*at - '0');
            scale *= 10;
        }
    if (at > *text && at - *text < 16 && (*at | 0x20) != 'e') {
        *text = at;
        return (double)digits / scale;
    }
    char *end;
    const double value = strtod(*text, &end);
    const bool read = end > *text && isfinite(value);
    *text = end;
    return read ? value : NAN;
}
