/* A JSON file as a read-only tree, whose one long list may be taken an element at a time. */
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
        double number;
        const struct km_node *children;
    };
    uint32_t count; /* of children */
    enum km_node_kind kind;
};

struct km_tree {
    struct km_node root;
    struct km_arena arena;
};

/* Takes the elements of the outermost object's list of that key, which the tree then lacks. */
struct km_taker {
    const char *key;
    bool (*take)(const struct km_node *element, void *context); /* sets the error if it fails */
    void *context;
};

/*
 * Parses the rest of a UTF-8 stream, of which up to `limit` bytes may be held at once. `taker` may
 * be NULL. On success call km_tree_free().
 */
bool km_tree_read(FILE *stream, size_t limit, const struct km_taker *taker, struct km_tree *tree,
                  struct km_error *error);
void km_tree_free(struct km_tree *tree);

/* These take NULL, or a node of another kind, and then give NULL, 0 or NaN. */
const struct km_node *km_node_member(const struct km_node *object, const char *key);
size_t km_node_count(const struct km_node *container);
const char *km_node_text(const struct km_node *node);
double km_node_number(const struct km_node *node);

/* Reads the number at `*text` and moves past it. NaN, without a move, if there is none. */
double km_scan_number(const char **text);
