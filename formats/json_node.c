#include "formats/json_node.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "support/text.h"

enum { DEEPEST = 64 };

/* The children of every open container lie on one stack, each run of them after its container. */
struct builder {
    struct km_tree *tree;
    size_t size;
    const char *key;
    struct km_node *stack;
    size_t height, capacity;
    size_t open[DEEPEST];
    int depth;
};

static int push(struct builder *builder, enum km_node_kind kind, const char *text)
{
    if (builder->height == builder->capacity) {
        builder->capacity = 2 * builder->capacity + 256;
        builder->stack = km_resize(builder->stack, builder->capacity, sizeof *builder->stack);
    }
    builder->stack[builder->height++] = (struct km_node){builder->key, {text}, 0, kind};
    builder->key = NULL;
    return true;
}

static bool is_in_file(const struct builder *builder, const void *text)
{
    return (uintptr_t)text - (uintptr_t)builder->tree->bytes < builder->size;
}

/* Text with no escapes is still in the file, where its closing quote has been read already. */
static const char *keep(struct builder *builder, const void *text, size_t size)
{
    char *kept = is_in_file(builder, text)
                     ? (char *)text
                     : memcpy(km_arena_alloc(&builder->tree->arena, size + 1, 1), text, size);
    kept[size] = '\0';
    return kept;
}

static int on_null(void *builder)
{
    return push(builder, KM_NODE_NULL, NULL);
}

static int on_flag(void *builder, int value)
{
    return push(builder, value ? KM_NODE_TRUE : KM_NODE_FALSE, NULL);
}

static int on_number(void *builder, const char *text, size_t size)
{
    return push(builder, KM_NODE_NUMBER,
                is_in_file(builder, text) ? text : keep(builder, text, size));
}

static int on_text(void *builder, const unsigned char *text, size_t size)
{
    return push(builder, KM_NODE_TEXT, keep(builder, text, size));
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
    return push(builder, kind, NULL);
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
    container->count = (uint32_t)(builder->height - at - 1);
    container->children =
        km_arena_copy(&builder->tree->arena, container + 1, container->count, sizeof *container);
    builder->height = at + 1;
    return true;
}

static void explain(yajl_handle parser, const struct builder *builder, size_t offset,
                    struct km_error *error)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += builder->tree->bytes[i] == '\n';
    char *fault = (char *)yajl_get_error(parser, false, NULL, 0);
    km_fail(error, "line %zu: %s; correct it, or copy the file again", line,
            builder->depth == DEEPEST ? "it nests deeper than the limit of 64"
                                      : km_text_trim(fault));
    yajl_free_error(parser, (unsigned char *)fault);
}

bool km_tree_read(FILE *stream, size_t limit, struct km_tree *tree, struct km_error *error)
{
    static const yajl_callbacks callbacks = {on_null,   on_flag,  NULL,      NULL,
                                             on_number, on_text,  on_object, on_key,
                                             on_end,    on_array, on_end};
    struct builder builder = {tree};
    *tree = (struct km_tree){0};
    if (!km_text_read(stream, limit, &tree->bytes, &builder.size, error))
        return false;
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &builder);
    yajl_config(parser, yajl_dont_validate_strings, true); /* the profile cleans what it keeps */
    const bool scanned =
        yajl_parse(parser, (unsigned char *)tree->bytes, builder.size) == yajl_status_ok;
    const size_t offset = scanned ? builder.size : yajl_get_bytes_consumed(parser);
    const bool parsed = scanned && yajl_complete_parse(parser) == yajl_status_ok && builder.stack;
    if (parsed)
        tree->root = *builder.stack;
    else
        explain(parser, &builder, offset, error);
    yajl_free(parser);
    free(builder.stack);
    if (!parsed)
        km_tree_free(tree);
    return parsed;
}

void km_tree_free(struct km_tree *tree)
{
    free(tree->bytes);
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
    if (!node || node->kind != KM_NODE_NUMBER)
        return NAN;
    /* A long run's file is mostly counts, which this reads far sooner than strtod. */
    uint64_t whole = 0;
    const char *end = node->text;
    for (; *end >= '0' && *end <= '9'; end++)
        whole = 10 * whole + (uint64_t)(*end - '0');
    if (end < node->text + 16 && *end != '-' && *end != '.' && (*end | 0x20) != 'e')
        return (double)whole;
    const double value = strtod(node->text, NULL);
    return isfinite(value) ? value : NAN;
}
