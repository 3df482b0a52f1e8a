// Tells what kind of deployment file this is, and hands it to that kind's reader.
#include "scenarios/deployment/launch.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static size_t count_modelled(const Node *map, Dialect dialect) {
    size_t count = 0;
    FOR_CHILDREN(each, map->count <= MOST_WORDS ? map : NULL) {
        const char *name = each->key->text + strspn(each->key->text, "-");
        count += (engine_flag_named(dialect, name) && each->value->kind == NODE_SCALAR) ||
                 engine_flag_is_map(dialect, name);
    }
    return count;
}

// Another chart's values would otherwise pass for options that we merely do not model.
static const Node *find_foreign_key(const Node *map) {
    FOR_CHILDREN(each, map)
        if (name_matches("replicaCount replicas image resources modelSpec container*",
                         each->key->text) ||
            (each->value->kind == NODE_MAP &&
             !name_matches("*config *args *overrides *scaling *prompt *options *-* *.*",
                           each->key->text)))
            return each->key;
    return NULL;
}

// A file of options is in the dialect that knows most of its keys.
static bool read_options(const Reader *reader, const Node *map) {
    const Node *foreign = find_foreign_key(map);
    if (foreign)
        return FAIL(
            reader->error,
            "%s:%d: '%.60s' is no option of an engine, and these are not production-stack's "
            "values; for another chart, give the output of `helm template`",
            reader->path, foreign->line, foreign->text);
    Dialect dialect = DIALECT_VLLM;
    for (Dialect other = DIALECT_SGLANG; other < DIALECT_COUNT; other++)
        dialect = count_modelled(map, other) > count_modelled(map, dialect) ? other : dialect;
    Launch launch = {0};
    Entries flags = {0};
    if (dialect != DIALECT_VLLM)
        entries_add(&launch.facts, "engine", dialects[dialect].engine, reader->path);
    const bool ok = flags_from_yaml(dialect, map, reader->path, &flags, &reader->service->notes,
                                    reader->error) &&
                    server_add(reader, &launch, dialect, &flags);
    entries_free(&flags);
    launch_free(&launch);
    return ok;
}

// production-stack's values may be a subchart's, or stand in a resource that installs the chart.
static const Node *find_stack_values(const Node *node) {
    const Node *found = node_at(node, "servingEngineSpec") ? node : NULL;
    FOR_CHILDREN(each, node)
        found = found ? found : find_stack_values(each->value);
    return found;
}

static bool read_documents(const Reader *reader, const Node *documents) {
    const Node *root = documents->children->value, *values = find_stack_values(documents);
    if (values)
        return helm_read(reader, values);
    FOR_CHILDREN(each, documents)
        if (node_at(each->value, "kind"))
            return kubernetes_read(reader, documents);
    if (documents->count > 1)
        return FAIL(reader->error,
                    "%s: holds several YAML documents that are not Kubernetes objects; give each "
                    "its own file",
                    reader->path);
    if (node_at(root, "services"))
        return compose_read(reader, root);
    return helm_is_values(root) ? helm_read(reader, root) : read_options(reader, root);
}

// Whether the first line that says anything is "key:" or opens a document, as no command does.
static bool is_yaml(const char *content) {
    const char *line = content + strspn(content, " \t\n");
    while (*line == '#') {
        line += strcspn(line, "\n");
        line += strspn(line, " \t\n");
    }
    const size_t word = strcspn(line, " \t\n=");
    return *line && (strchr("{[%", *line) || text_starts_with(line, "---") ||
                     (word > 1 && line[word - 1] == ':') ||
                     (word && line[word + strspn(line + word, " \t")] == ':'));
}

static bool read_yaml(const Reader *reader, const char *content) {
    if (strstr(content, "{{ .") || strstr(content, "{{- ") || strstr(content, "{{.Values")) {
        YamlTree trial;
        const bool is_template = !yaml_tree_parse(&trial, reader->path, content, reader->error);
        yaml_tree_free(&trial);
        if (is_template)
            return FAIL(reader->error, "%s: this is a template; give the output of `helm template`",
                        reader->path);
    }
    YamlTree tree;
    bool ok = yaml_tree_parse(&tree, reader->path, content, reader->error);
    if (ok && tree.documents.count && tree.documents.children->value->kind == NODE_MAP)
        ok = read_documents(reader, &tree.documents);
    yaml_tree_free(&tree);
    return ok;
}

static bool judge_lack_of_server(const Reader *reader, size_t notes_before) {
    Notes *notes = &reader->service->notes;
    if (reader->service->may_lack_server) {
        notes_add(notes, "%s starts no server.", reader->path);
        return true;
    }
    if (notes->count > notes_before)
        return FAIL(reader->error, "%s; no server remains, so give its launch line",
                    notes->items[notes->count - 1]);
    return FAIL(reader->error,
                "%s: no options here, and nothing that starts vLLM, SGLang or TRT-LLM; give a line "
                "such as 'vllm serve MODEL', its YAML, a manifest, Helm values or a compose file",
                reader->path);
}

// Undoes what copying from a page adds: a Markdown fence, spaces that do not break, CRLF, long
// dashes before flags, and the prompt of a continued line.
static char *as_typed(const char *content) {
    char *copy = memory_copy_text(content), *end = copy;
    for (const char *at = content; *at;) {
        const bool is_hard_space = text_starts_with(at, "\u00a0");
        if ((end == copy || end[-1] == '\n') && text_starts_with(at, "```")) {
            at += strcspn(at, "\r\n");
            continue;
        }
        if (end > copy && end[-1] == ' ' &&
            (text_starts_with(at, "\u2013") || text_starts_with(at, "\u2014")) &&
            isalpha((unsigned char)at[strlen("\u2013")])) {
            end = stpcpy(end, "--");
            at += strlen("\u2013");
        }
        if (end - copy >= 2 && end[-2] == '\\' && end[-1] == '\n' && *at == '>' && at[1] == ' ' &&
            at[1 + strspn(at + 1, " ")] == '-')
            at++;
        *end++ = (char)(is_hard_space ? ' ' : (*at == '\r' ? '\n' : *at));
        at += 1 + (is_hard_space || text_starts_with(at, "\r\n"));
    }
    *end = '\0';
    return copy;
}

// Their commands and variables follow rules of their own, which are not a shell's.
static const char *unread_kind(const char *text) {
    if (strstr(text, "\nExecStart=") && strstr(text, "[Service]\n"))
        return "a systemd unit; give the command after ExecStart=";
    const bool starts_image = text_starts_with(text, "FROM ") || strstr(text, "\nFROM ");
    return starts_image && (strstr(text, "\nENTRYPOINT [") || strstr(text, "\nCMD ["))
               ? "a Dockerfile; give the command of its ENTRYPOINT and CMD"
               : NULL;
}

bool service_read_text(DeployedService *service, const char *path, const char *content,
                       Error *error) {
    const Reader reader = {service, path, error};
    const size_t before = service->count, notes_before = service->notes.count;
    char *text = as_typed(content);
    Launch launch = {0};
    const char *unread = text_starts_with(text, "#!") ? NULL : unread_kind(text);
    const bool ok = unread ? FAIL(error, "%s: this is %s, in a file of its own", path, unread)
                    : is_yaml(text) ? read_yaml(&reader, text)
                                    : launch_script(&reader, &launch, text, 1);
    launch_free(&launch);
    free(text);
    return ok && (service->count > before || judge_lack_of_server(&reader, notes_before));
}

bool service_read(DeployedService *service, const char *path, Error *error) {
    Text content = {0};
    const bool ok = input_read_all(path, LARGEST_DEPLOYMENT_BYTES, &content, error) &&
                    service_read_text(service, path, text_chars(&content), error);
    text_free(&content);
    return ok;
}
