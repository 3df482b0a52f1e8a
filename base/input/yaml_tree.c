#include "base/input/yaml_tree.h"

#include "base/memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

// Aliases share their nodes, so `size` counts what a walk of the tree would meet.
enum { DEEPEST_YAML = 64, MOST_ANCHORS = 1000, LARGEST_TREE = 8 << 20 };

typedef struct {
    YamlTree *tree;
    const char *path;
    yaml_parser_t parser;
    yaml_event_t event;
    const Node *anchored[MOST_ANCHORS];
    size_t anchor_count, merged_count;
    Error *error;
} Builder;

#define FAIL_HERE(builder, ...)                                                                    \
    (error_set((builder)->error, __VA_ARGS__),                                                     \
     FAIL_AT((builder)->error, "%s:%zu", (builder)->path, (builder)->event.start_mark.line + 1))

static bool advance(Builder *builder) {
    yaml_event_delete(&builder->event);
    return yaml_parser_parse(&builder->parser, &builder->event) ||
           FAIL(builder->error, "%s:%zu: %s; mend the YAML", builder->path,
                builder->parser.problem_mark.line + 1, builder->parser.problem);
}

static bool check_depth(Builder *builder, size_t depth) {
    return depth <= DEEPEST_YAML ||
           FAIL_HERE(builder, "the YAML nests deeper than %d levels; check the path", DEEPEST_YAML);
}

static bool check_size(Builder *builder, size_t size) {
    return size <= LARGEST_TREE ||
           FAIL_HERE(builder, "the aliases expand to over %d MiB; write the values out",
                     LARGEST_TREE >> 20);
}

// What `<<` brings goes in front, since the last of a key counts.
static bool merge(Builder *builder, Node *map, const Node *from) {
    if (from->kind == NODE_LIST) {
        FOR_CHILDREN(each, from)
            if (!merge(builder, map, each->value))
                return false;
        return true;
    }
    if (from->kind != NODE_MAP)
        return FAIL_HERE(builder, "<< needs a map; mend the YAML");
    const size_t own = map->count;
    builder->merged_count += own + from->count;
    if (!from->count || !check_size(builder, builder->merged_count))
        return !from->count;
    for (size_t i = 0; i < from->count; i++)
        (void)APPEND(map->children, map->count);
    memmove(map->children + from->count, map->children, own * sizeof(Child));
    memcpy(map->children, from->children, from->count * sizeof(Child));
    return true;
}

static bool adopt(Builder *builder, Node *parent, Child child) {
    parent->size += child.value->size + (child.key ? child.key->size : 0);
    parent->height = GREATER(parent->height, child.value->height + 1);
    if (!check_size(builder, parent->size) || !check_depth(builder, parent->height))
        return false;
    if (child.key && child.key->is_plain && text_equal(child.key->text, "<<"))
        return merge(builder, parent, child.value);
    *APPEND(parent->children, parent->count) = child;
    return true;
}

static bool follow_alias(Builder *builder, const Node **node) {
    for (size_t i = builder->anchor_count; i-- > 0;) {
        *node = builder->anchored[i];
        if (text_equal((*node)->anchor, (const char *)builder->event.data.alias.anchor))
            return true;
    }
    return FAIL_HERE(builder, "an undefined alias, or one inside its own anchor; mend the YAML");
}

static Node *start_node(Builder *builder) {
    const yaml_event_t *event = &builder->event;
    const bool is_scalar = event->type == YAML_SCALAR_EVENT;
    const bool is_map = event->type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *anchor = is_scalar ? event->data.scalar.anchor
                                : is_map  ? event->data.mapping_start.anchor
                                          : event->data.sequence_start.anchor;
    const yaml_scalar_style_t style = is_scalar ? event->data.scalar.style : YAML_ANY_SCALAR_STYLE;
    Node *node = NEW(Node, 1);
    *node = (Node){
        .kind = is_scalar ? NODE_SCALAR : (is_map ? NODE_MAP : NODE_LIST),
        .text = memory_copy_text(is_scalar ? (const char *)event->data.scalar.value : ""),
        .is_plain = style == YAML_PLAIN_SCALAR_STYLE,
        .line = (int)event->start_mark.line + 1 + (style >= YAML_LITERAL_SCALAR_STYLE),
        .size = 1 + (is_scalar ? event->data.scalar.length : 0),
        .anchor = anchor ? memory_copy_text((const char *)anchor) : NULL,
        .next = builder->tree->nodes,
    };
    return builder->tree->nodes = node;
}

static bool build(Builder *builder, size_t depth, const Node **built);

static bool build_children(Builder *builder, Node *node, size_t depth) {
    while (advance(builder)) {
        if (builder->event.type == YAML_MAPPING_END_EVENT ||
            builder->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        Child child = {0};
        if ((node->kind == NODE_MAP && !(build(builder, depth, &child.key) && advance(builder))) ||
            !build(builder, depth, &child.value) || !adopt(builder, node, child))
            return false;
    }
    return false;
}

// From the event that opens a node to the one that closes it.
static bool build(Builder *builder, size_t depth, const Node **built) {
    if (builder->event.type == YAML_ALIAS_EVENT)
        return follow_alias(builder, built);
    Node *node = start_node(builder);
    *built = node;
    if (!check_depth(builder, depth) ||
        (node->kind != NODE_SCALAR && !build_children(builder, node, depth + 1)))
        return false;
    if (node->anchor && builder->anchor_count == MOST_ANCHORS)
        return FAIL_HERE(builder, "more than %d anchors; split the file", MOST_ANCHORS);
    if (node->anchor)
        builder->anchored[builder->anchor_count++] = node;
    return true;
}

static bool build_documents(Builder *builder) {
    while (advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Child child = {0};
        if (!advance(builder) || !build(builder, 1, &child.value) ||
            (!node_is_null(child.value) && !adopt(builder, &builder->tree->documents, child)))
            return false;
    }
    return false;
}

bool yaml_tree_parse(YamlTree *tree, const char *path, const char *content, Error *error) {
    *tree = (YamlTree){.documents.kind = NODE_LIST};
    Builder builder = {.tree = tree, .path = path, .error = error};
    if (!yaml_parser_initialize(&builder.parser))
        memory_checked(NULL);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)content, strlen(content));
    const bool ok = build_documents(&builder);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    return ok;
}

void yaml_tree_free(YamlTree *tree) {
    for (Node *node = tree->nodes, *next = NULL; node; node = next) {
        next = node->next;
        free(node->text);
        free(node->anchor);
        free(node->children);
        free(node);
    }
    free(tree->documents.children);
    *tree = (YamlTree){0};
}

static const Node *member(const Node *map, const char *key, size_t length) {
    for (size_t i = map && map->kind == NODE_MAP ? map->count : 0; i-- > 0;) {
        const char *name = map->children[i].key->text;
        if (strncmp(name, key, length) == 0 && !name[length])
            return map->children[i].value;
    }
    return NULL;
}

const Node *node_at(const Node *node, const char *keys) {
    for (size_t length = 0; *keys; keys += length + (keys[length] == ' '))
        node = member(node, keys, length = strcspn(keys, " "));
    return node_is_null(node) ? NULL : node;
}

const char *node_text_at(const Node *node, const char *keys) {
    const Node *found = node_at(node, keys);
    return found ? found->text : "";
}

static bool is_one_of(const Node *node, const char *a, const char *b, const char *c) {
    return node && node->is_plain &&
           (text_same_name(node->text, a) || text_same_name(node->text, b) ||
            text_same_name(node->text, c));
}

bool node_is_null(const Node *node) {
    return !node || is_one_of(node, "", "~", "null");
}

bool node_is_true(const Node *node) {
    return is_one_of(node, "true", "yes", "on");
}

bool node_is_false(const Node *node) {
    return is_one_of(node, "false", "no", "off");
}

static void add_json_string(Text *json, const char *raw) {
    Text valid = {0};
    text_add_printable(&valid, raw);
    json_t *string = memory_checked(json_string_nocheck(text_chars(&valid)));
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    text_add(json, "%s", quoted ? quoted : "\"\"");
    free(quoted);
    json_decref(string);
    text_free(&valid);
}

void json_add_scalar(Text *json, const char *text) {
    json_t *parsed = json_loads(text, JSON_DECODE_ANY, NULL);
    if (parsed)
        text_add(json, "%s", text);
    else
        add_json_string(json, text);
    json_decref(parsed);
}

void node_add_json(const Node *node, Text *json) {
    if (node_is_null(node) || node_is_true(node) || node_is_false(node)) {
        text_add(json, "%s", node_is_null(node) ? "null" : (node_is_true(node) ? "true" : "false"));
    } else if (node->kind == NODE_SCALAR) {
        (node->is_plain ? json_add_scalar : add_json_string)(json, node->text);
    } else {
        text_add(json, node->kind == NODE_MAP ? "{" : "[");
        FOR_CHILDREN(each, node) {
            text_add(json, "%s", each == node->children ? "" : ",");
            if (each->key) {
                add_json_string(json, each->key->text);
                text_add(json, ":");
            }
            node_add_json(each->value, json);
        }
        text_add(json, node->kind == NODE_MAP ? "}" : "]");
    }
}
