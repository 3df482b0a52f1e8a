// Finds the commands that start servers, in scripts and in containers.
#include "scenarios/deployment/launch.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_SHELL = 4, MOST_WORDS_IN_ALL = 20000 };

static const struct {
    const char *program, *then; // patterns for a word's base name, and for the next word
    Dialect dialect;
} programs[] = {
    {"vllm", "serve", DIALECT_VLLM},
    {"vllm.entrypoints.*api_server dynamo.vllm", NULL, DIALECT_VLLM},
    {"sglang", "serve", DIALECT_SGLANG},
    {"sglang.launch_server sglang_router.launch_server dynamo.sglang", NULL, DIALECT_SGLANG},
    {"trtllm-serve", "serve", DIALECT_TRTLLM},
    {"trtllm-serve", NULL, DIALECT_TRTLLM},
};

static bool word_is(const Entries *words, size_t index, const char *patterns) {
    return index < words->count &&
           name_matches(patterns, path_base_name(words->items[index].value));
}

// The index of the first word after the program; 0 if the command starts no server.
static size_t find_program(const Entries *words, Dialect *dialect) {
    for (size_t i = 0; i < words->count; i++) {
        for (size_t each = 0; each < COUNT_OF(programs); each++) {
            const char *then = programs[each].then;
            *dialect = programs[each].dialect;
            if (word_is(words, i, programs[each].program) && (!then || word_is(words, i + 1, then)))
                return i + 1 + (then != NULL);
        }
    }
    return 0;
}

// The index of the script of `sh -c SCRIPT`; 0 if there is none.
static size_t find_script(const Entries *words) {
    bool is_in_shell = false;
    for (size_t i = 0; i + 1 < words->count; i++) {
        if (is_in_shell && word_is(words, i, "-c -[a-z]c -[a-z][a-z]c -[a-z][a-z][a-z]c -c[a-z]"))
            return i + 1 + (word_is(words, i + 1, "--") && i + 2 < words->count);
        is_in_shell |= word_is(words, i, "sh bash dash ash zsh");
    }
    return 0;
}

// The index of the first word after the image of `docker run`; 0 if there is none. vLLM's own is
// known by its name. Any other is the first word that is neither a flag nor a flag's value.
static size_t find_image(const Entries *words) {
    size_t i = 1;
    while (i < words->count && !word_is(words, i, "run create"))
        i++;
    for (size_t each = i + 1; each < words->count; each++)
        if (word_is(words, each, "vllm-openai vllm-openai[-:@]*") &&
            !word_is(words, each - 1, "--name --hostname --volume --workdir --env -[vwe]"))
            return each + 1;
    if (!word_is(words, i - 1, "docker podman nerdctl container"))
        return 0;
    for (i++; i < words->count; i++) {
        const char *word = words->items[i].value;
        if (*word != '-' && *word && variable_left_in(word) != word)
            return i + 1;
        i += *word == '-' && !strchr(word, '=') &&
             !name_matches("-[dit] -[dit][dit] -[dit][dit][dit] -[pve][!-]* --rm --init "
                           "--privileged --detach --tty "
                           "--interactive --read-only --replace",
                           word);
    }
    return 0;
}

// vLLM's image starts the server itself, and so do the images that people build on it. Its
// routers and exporters name no model.
static bool are_vllm_arguments(const char *image, const Entries *words, size_t first) {
    image = path_base_name(image);
    bool has_own_flag = false, names_model = text_mentions(image, "openai");
    for (size_t i = first; i < words->count; i++) {
        const char *word = words->items[i].value;
        names_model |= (i == first && *word != '-') || name_matches("--model* --config*", word);
        has_own_flag |=
            name_matches("--tensor-parallel-size* --max-model-len* --gpu-memory-util*", word);
    }
    return has_own_flag || (first < words->count && names_model && text_mentions(image, "vllm") &&
                            !text_mentions(image, "router") &&
                            !word_is(words, first, "python* sleep bash sh *.sh bench"));
}

// `env A=1 ...` and `docker run -e A=1 ... IMAGE`.
static void take_preamble(Launch *launch, const Entries *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        variables_assign(&launch->variables, words->items[i].value, words->items[i].place);
    const size_t image = find_image(words);
    if (image && image <= count)
        entries_set(&launch->facts, FACT_IMAGE, words->items[image - 1].value,
                    words->items[image - 1].place);
}

static bool add_server(const Reader *reader, Launch *launch, Dialect dialect, const Entries *words,
                       size_t first) {
    Entries flags = {0};
    take_preamble(launch, words, first);
    flags_from_words(dialect, words->items + first, words->count - first, &flags);
    entries_set(&launch->facts, "engine", dialects[dialect].engine,
                words->items[first ? first - 1 : 0].place);
    const bool ok = entries_find(&flags, "help") || server_add(reader, launch, dialect, &flags);
    entries_free(&flags);
    return ok;
}

static bool read_script(const Reader *reader, Launch *launch, Shell shell, int depth);

static int line_of(const Entry *word) {
    const char *colon = strrchr(word->place, ':');
    return colon ? (int)strtol(colon + 1, NULL, 10) : 0;
}

// `bash /scripts/start.sh`, where a ConfigMap holds that file.
static const Entry *find_script_file(const Reader *reader, const Entries *words) {
    const size_t index = word_is(words, 0, "sh bash");
    return word_is(words, index, "*.sh") && !text_equal(path_base_name(words->items[index].value),
                                                        path_base_name(reader->path))
               ? entries_find(&reader->service->files, path_base_name(words->items[index].value))
               : NULL;
}

static bool read_command(const Reader *reader, Launch *launch, const Entries *words, int depth) {
    reader->service->words_read += words->count + 1;
    if (reader->service->words_read > MOST_WORDS_IN_ALL)
        return FAIL(reader->error, "%s: its commands hold over %d words; give only the servers'",
                    reader->path, MOST_WORDS_IN_ALL);
    if (word_is(words, 0, "echo printf pkill pgrep grep which pip* uv") &&
        !word_is(words, 1, "run"))
        return true;
    Dialect dialect = DIALECT_VLLM;
    const size_t first = find_program(words, &dialect), script = find_script(words);
    if (first)
        return add_server(reader, launch, dialect, words, first);
    if (script && depth < DEEPEST_SHELL) {
        take_preamble(launch, words, script);
        const Entry *word = &words->items[script];
        return read_script(reader, launch, (Shell){.at = word->value, .line = line_of(word)},
                           depth + 1);
    }
    const Entry *file = depth > 1 ? NULL : find_script_file(reader, words);
    if (file) {
        notes_add(&reader->service->configs, "%s", file->name);
        return read_script(reader, launch, (Shell){.at = file->value}, 2);
    }
    const size_t image = find_image(words);
    const bool runs_image =
        image && are_vllm_arguments(words->items[image - 1].value, words, image);
    return !runs_image || add_server(reader, launch, DIALECT_VLLM, words, image);
}

static bool read_script(const Reader *reader, Launch *launch, Shell shell, int depth) {
    shell.path = reader->path;
    shell.variables = &launch->variables;
    shell.files = &reader->service->files;
    Entries words = {0};
    bool has_branches = false;
    ReadStatus status = READ_OK;
    while ((status = shell_next_command(&shell, &words, reader->error)) == READ_OK) {
        const size_t servers = reader->service->count;
        if (text_starts_with(words.items->value, "--") && reader->service->count)
            notes_add(
                &reader->service->notes,
                "%s: a line begins with a flag, which no server gets; the line before may lack "
                "its backslash, or be a comment",
                words.items->place);
        has_branches |= word_is(&words, 0, "if case for");
        if (!read_command(reader, launch, &words, depth))
            break;
        if (has_branches && reader->service->count > servers)
            notes_add(&reader->service->notes,
                      "%s: the script's branches and loops are not followed: each command is read "
                      "once, and a variable has the last value given to it",
                      words.items->place);
    }
    entries_free(&words);
    return status == READ_END;
}

bool launch_script(const Reader *reader, Launch *launch, const char *script, int line) {
    return read_script(reader, launch, (Shell){.at = script, .line = line}, 0);
}

bool launch_container(const Reader *reader, Launch *launch, const Entries *entry_point,
                      const Entries *arguments) {
    const size_t before = reader->service->count, notes_before = reader->service->notes.count;
    Entries words = {0};
    entries_add_all(&words, entry_point);
    entries_add_all(&words, arguments);
    Dialect dialect = DIALECT_VLLM;
    const bool is_implied =
        !entry_point->count && !find_program(&words, &dialect) && !find_script(&words) &&
        are_vllm_arguments(entries_value(&launch->facts, FACT_IMAGE), &words, 0);
    const bool ok =
        is_implied ? add_server(reader, launch, DIALECT_VLLM, &words, word_is(&words, 0, "serve"))
                   : read_command(reader, launch, &words, 0);
    const Entry *gpus = entries_find(&launch->facts, FACT_GPUS);
    if (ok && reader->service->count == before && reader->service->notes.count == notes_before &&
        gpus && !text_equal(gpus->value, "0"))
        notes_add(
            &reader->service->notes,
            "%s: %.60s has GPUs, but its command starts no server that is known, and is left out",
            gpus->place, launch->name ? launch->name : "a container");
    entries_free(&words);
    return ok;
}

void launch_free(Launch *launch) {
    entries_free(&launch->variables);
    entries_free(&launch->facts);
}

void launch_add(const Reader *reader, Entries *entries, const char *name, const char *value,
                const Node *node) {
    char *place = place_text(reader->path, node->line);
    entries_add(entries, name, value, place);
    free(place);
}

void launch_take(const Reader *reader, Entries *entries, const char *name, const Node *node) {
    if (!node_is_null(node) && node->kind == NODE_SCALAR)
        launch_add(reader, entries, name, node->text, node);
}

static bool take_expanded(const Reader *reader, const Launch *launch, const char *name,
                          const Node *node, VariableSyntax syntax, Entries *entries) {
    char *value = variables_expand(node->text, syntax, &launch->variables);
    const bool fits = entries->count < MOST_VARIABLES &&
                      strlen(value) <= strlen(node->text) + LONGEST_VALUE_BYTES;
    launch_add(reader, entries, name, value, node);
    free(value);
    return fits || FAIL(reader->error,
                        "%s:%d: over %d arguments or variables, or one that expands by over %d "
                        "KiB; check the file",
                        reader->path, node->line, MOST_VARIABLES, LONGEST_VALUE_BYTES >> 10);
}

bool launch_take_words(const Reader *reader, const Launch *launch, const Node *list,
                       VariableSyntax syntax, Entries *words) {
    if (list && list->kind != NODE_LIST)
        return FAIL(reader->error, "%s:%d: this must be a list of words; mend the file",
                    reader->path, list->line);
    FOR_CHILDREN(each, list) {
        if (each->value->kind != NODE_SCALAR)
            return FAIL(reader->error, "%s:%d: an argument must be text; put it in quotes",
                        reader->path, each->value->line);
        if (!take_expanded(reader, launch, "", each->value, syntax, words))
            return false;
    }
    return true;
}

bool launch_take_variable(const Reader *reader, Launch *launch, const char *name, const Node *value,
                          VariableSyntax syntax) {
    return !value || take_expanded(reader, launch, name, value, syntax, &launch->variables);
}
