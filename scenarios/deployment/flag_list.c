#include "scenarios/deployment/flag_list.h"

#include "base/input/shell.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_only_a_variable(const char *word) {
    return variable_left_in(word) == word && !strchr(word, '}')[1];
}

static void add_without_secret(Entries *flags, const char *name, const char *value,
                               const char *place) {
    if (!value || is_only_a_variable(value) ||
        !(name_is_secret(name) || value_holds_secret(value))) {
        entries_add(flags, name, value, place);
        return;
    }
    char *variable = text_format("${%s%s}", isalpha((unsigned char)*name) ? "" : "SECRET", name);
    for (char *at = variable + 2; at[1]; at++)
        *at = (char)(isalnum((unsigned char)*at) ? toupper((unsigned char)*at) : '_');
    entries_add(flags, name, variable, place);
    free(variable);
}

static void add_node(Entries *flags, const char *name, const Node *node, const char *place) {
    Text json = {0};
    const bool is_text = node->kind == NODE_SCALAR && !node_is_true(node) && !node_is_false(node);
    if (!is_text)
        node_add_json(node, &json);
    add_without_secret(flags, name, is_text ? node->text : json.chars, place);
    text_free(&json);
}

static void add_members(Entries *flags, const char *name, const Node *map, const char *place) {
    FOR_CHILDREN(each, map) {
        char *member = text_format("%.100s.%.100s", name, each->key->text);
        if (!node_is_null(each->value))
            add_node(flags, member, each->value, place);
        free(member);
    }
}

// JSON is written again in one form, so that a change of spacing is no change.
static void add_flag(Dialect dialect, Entries *flags, const char *name, const char *value,
                     const char *place) {
    YamlTree tree = {0};
    Error unused;
    const bool is_json = value && value[strspn(value, " \n")] == '{' && !variable_left_in(value) &&
                         yaml_tree_parse(&tree, "", value, &unused) && tree.documents.count == 1 &&
                         tree.documents.children->value->kind == NODE_MAP;
    if (is_json)
        (engine_flag_is_map(dialect, name) ? add_members : add_node)(
            flags, name, tree.documents.children->value, place);
    else
        add_without_secret(flags, name, value, place);
    yaml_tree_free(&tree);
}

static bool is_flag(const char *word) {
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

// Gives the number of words taken. What follows the last flag's value belongs to it too, once the
// model is known.
static size_t read_flag(Dialect dialect, const Entry *words, size_t count, Entries *flags) {
    const char *start = words->value + strspn(words->value, "-");
    const size_t length = strcspn(start, "= ");
    const bool is_short = strcspn(start, ".= ") == 2 && text_starts_with(start, "sc");
    char *typed = is_short ? text_format("speculative-config%.*s", (int)length - 2, start + 2)
                           : text_format("%.*s", (int)length, start);
    char *name = engine_flag_in_full(dialect, typed);
    free(typed);
    const bool is_switch = engine_flag_is_switch(dialect, name);
    const bool takes_all = engine_flag_is_list(name) || name_is_secret(name) ||
                           (entries_find(flags, "model") && !engine_flag_named(dialect, name));
    Text value = {0};
    size_t values = start[length] != '\0', taken = 1;
    text_add(&value, "%s", start + length + values);
    for (; taken < count && !is_flag(words[taken].value); taken++) {
        const char *word = words[taken].value;
        if (values ? !takes_all || is_only_a_variable(word)
                   : is_switch && !name_matches("true false", word))
            break;
        text_add(&value, "%s%s", values++ ? VALUE_BREAK : "", word);
    }
    if (*name)
        add_flag(dialect, flags, name, values ? value.chars : NULL, words->place);
    free(name);
    text_free(&value);
    return taken;
}

void flags_from_words(Dialect dialect, const Entry *words, size_t count, Entries *flags) {
    for (size_t i = 0; i < count;) {
        const Entry *word = &words[i];
        const bool has_model = entries_find(flags, "model") || entries_find(flags, "model-path");
        if (!is_flag(word->value) && word->value[0])
            add_without_secret(flags, has_model ? "" : "model", word->value, word->place);
        i += is_flag(word->value) ? read_flag(dialect, word, count - i, flags) : 1;
    }
}

static void add_list(Entries *flags, const char *name, const Node *list, const char *place) {
    Text values = {0};
    FOR_CHILDREN(each, list) {
        text_add(&values, "%s%s", values.length ? VALUE_BREAK : "", each->value->text);
        if (each->value->kind != NODE_SCALAR)
            node_add_json(each->value, &values);
    }
    if (list->count)
        add_without_secret(flags, name, text_chars(&values), place);
    text_free(&values);
}

// vLLM and SGLang turn the file into flags, and a false key into no flag at all.
static void note_dropped(Dialect dialect, const char *name, const char *place, Notes *notes) {
    if (dialect == DIALECT_VLLM && engine_flag_named(dialect, name) &&
        name_matches("enable-*-caching enable-*-prefill scheduler-*", name))
        notes_add(notes,
                  "%s: %s: false has no effect, since vLLM drops a false key; no-%s: true turns "
                  "it off",
                  place, name, name);
}

static void read_option(Dialect dialect, const char *name, const Node *node, const char *place,
                        Entries *flags, Notes *notes) {
    const bool becomes_flags = dialect != DIALECT_TRTLLM;
    if (node_is_null(node) && becomes_flags)
        return;
    if (becomes_flags && node_is_false(node))
        note_dropped(dialect, name, place, notes);
    else if (becomes_flags && node_is_true(node))
        entries_add(flags, name, NULL, place);
    else if (becomes_flags && node->kind == NODE_LIST)
        add_list(flags, name, node, place);
    else if (node->kind == NODE_MAP && engine_flag_is_map(dialect, name))
        add_members(flags, name, node, place);
    else if (becomes_flags && node->kind == NODE_SCALAR)
        add_flag(dialect, flags, name, node->text, place);
    else if (!node_is_null(node) || !engine_flag_named(dialect, name))
        add_node(flags, name, node, place);
}

bool flags_from_yaml(Dialect dialect, const Node *map, const char *path, Entries *flags,
                     Notes *notes, Error *error) {
    if (!map || map->kind != NODE_MAP)
        return FAIL(error, "%s: no options here; write lines such as 'max-num-seqs: 256'", path);
    if (map->count > MOST_WORDS)
        return FAIL(error, "%s: more than %d options; check the path", path, MOST_WORDS);
    FOR_CHILDREN(each, map) {
        const char *name = each->key->text + strspn(each->key->text, "-");
        char *place = place_text(path, each->key->line);
        const bool ok = each->value->kind == NODE_SCALAR || !engine_flag_named(dialect, name) ||
                        FAIL(error, "%s: %s: give one value, not a list or a map", place, name);
        if (ok && *name)
            read_option(dialect, name, each->value, place, flags, notes);
        free(place);
        if (!ok)
            return false;
    }
    return true;
}

void flag_add_words(Text *text, const char *lead, const Entry *flag) {
    char *name = text_format("%s%s", strlen(flag->name) > 2 ? "--" : "-", flag->name);
    if (flag->name[0])
        text_add_shell_word(text, lead, name);
    free(name);
    char *values = memory_copy_text(flag->value ? flag->value : "");
    for (char *rest = flag->value ? values : NULL; rest;)
        add_word_with_variables(text, flag->name[0] ? " " : lead, strsep(&rest, VALUE_BREAK));
    free(values);
}
