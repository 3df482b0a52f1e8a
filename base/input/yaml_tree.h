// YAML, and so JSON, as a tree with aliases and merge keys resolved.
#pragma once

#include "base/text.h"

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;
typedef struct {
    const Node *key; // NULL in a list
    const Node *value;
} Child;

struct Node {
    NodeKind kind;
    char *text;    // "" unless it is a scalar
    bool is_plain; // written without quotes, and so perhaps a number, a boolean or null
    int line;
    Child *children;
    size_t count;
    size_t size, height; // with every alias written out: bytes and nodes; levels
    char *anchor;
    Node *next; // in the tree's list of all nodes
};

typedef struct {
    Node documents; // a list
    Node *nodes;
} YamlTree;

// `path` is for messages. Free the tree even on failure.
bool yaml_tree_parse(YamlTree *tree, const char *path, const char *content, Error *error);
void yaml_tree_free(YamlTree *tree);

// These take NULL for a node that is absent.
#define FOR_CHILDREN(each, node)                                                                   \
    for (const Child *(each) = first_child(node), *end_of_##each = end_of_children(node);          \
         (each) != end_of_##each; (each)++)
static inline const Child *first_child(const Node *node) {
    return node ? node->children : NULL;
}

static inline const Child *end_of_children(const Node *node) {
    return node ? node->children + node->count : NULL;
}

// Follows keys separated by spaces. NULL if one is absent, or its value is null.
const Node *node_at(const Node *node, const char *keys);
// "" unless a scalar is there.
const char *node_text_at(const Node *node, const char *keys);
bool node_is_null(const Node *node);
bool node_is_true(const Node *node);
bool node_is_false(const Node *node);
// Appends it as JSON on one line.
void node_add_json(const Node *node, Text *json);
// Appends one scalar: a number, a boolean, a list or a map as it is, and other text in quotes.
void json_add_scalar(Text *json, const char *text);
