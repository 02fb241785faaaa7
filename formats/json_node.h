/*
 * A JSON file as a read-only tree. It points into the file's own bytes and converts a number only
 * when asked, which makes a large .occ open several times sooner than a general library's tree.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "support/memory.h"

enum km_node_kind {
    KM_NODE_NULL,
    KM_NODE_FALSE,
    KM_NODE_TRUE,
    KM_NODE_NUMBER,
    KM_NODE_TEXT,
    KM_NODE_ARRAY,
    KM_NODE_OBJECT
};

struct km_node {
    const char *key; /* NULL outside an object */
    union {
        const char *text;
        const struct km_node *children;
    };
    uint32_t count; /* of children */
    enum km_node_kind kind;
};

struct km_tree {
    struct km_node root;
    char *bytes;
    struct km_arena arena;
};

/* Parses the rest of a stream, of up to `limit` bytes. On success call km_tree_free(). */
bool km_tree_read(FILE *stream, size_t limit, struct km_tree *tree, struct km_error *error);
void km_tree_free(struct km_tree *tree);

/* These take NULL, or a node of another kind, and then give NULL, 0 or NaN. */
const struct km_node *km_node_member(const struct km_node *object, const char *key);
size_t km_node_count(const struct km_node *container);
const char *km_node_text(const struct km_node *node);
double km_node_number(const struct km_node *node);
