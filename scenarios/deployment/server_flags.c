#include "scenarios/deployment/server_flags.h"

#include "base/input/shell.h"
#include "base/memory.h"
#include "scenarios/deployment/engine_rules.h"
#include "scenarios/deployment/flag_list.h"

#include <stdlib.h>
#include <string.h>

#define NEXT_LINE " \\\n    "

typedef struct {
    Entries variables, flags;
} Kept;

// Text that no shell could split is kept whole, as one word.
static Kept kept_parse(Dialect dialect, const char *text) {
    Kept kept = {0};
    Entries words = {0}, unused = {0};
    Error error;
    Shell shell = {.at = text, .path = "", .is_one_command = true, .variables = &unused};
    const bool ok = shell_next_command(&shell, &words, &error) != READ_FAILED && !*shell.at;
    size_t first = 0;
    while (ok && first < words.count &&
           variables_assign(&kept.variables, words.items[first].value, ""))
        first++;
    entries_add(&kept.flags, "model", "", ""); // so that no bare word is taken for it
    if (ok)
        flags_from_words(dialect, words.items + first, words.count - first, &kept.flags);
    else
        entries_add(&kept.flags, "", text, "");
    entries_free(&words);
    entries_free(&unused);
    return kept;
}

static void kept_free(Kept *kept) {
    entries_free(&kept->variables);
    entries_free(&kept->flags);
}

static bool names_model(const Entry *flag) {
    return name_matches("model model-path", flag->name);
}

// Such as `--quantization awq`, which is kept only for its spelling.
static bool spells_a_setting(const Entry *flag) {
    bool does = false;
    for (Dialect dialect = 0; dialect < DIALECT_COUNT && !does; dialect++) {
        const EngineFlag *row = engine_flag_named(dialect, flag->name);
        char *value = row && row->style == STYLE_WORD ? engine_flag_read(row, dialect, flag) : NULL;
        does = value != NULL;
        free(value);
    }
    return does;
}

void server_flags_unmodelled(const char *flags, Notes *unmodelled) {
    Kept kept = kept_parse(DIALECT_VLLM, flags);
    FOR_ENTRIES(each, &kept.variables)
        if (!engine_variable_is_harmless(each->name))
            notes_add(unmodelled, "%s=%s", each->name, each->value);
    FOR_ENTRIES(flag, &kept.flags) {
        Text words = {0};
        flag_add_words(&words, "", flag);
        if (!names_model(flag) && !engine_flag_is_harmless(flag) && !spells_a_setting(flag))
            notes_add(unmodelled, "%s", text_chars(&words));
        text_free(&words);
    }
    texts_sort(unmodelled->items, unmodelled->count);
    kept_free(&kept);
}

static Dialect dialect_of(const PoolConfig *pool) {
    const EngineFlags flags = pool->deployment.engine.flags;
    return flags == FLAGS_SGLANG   ? DIALECT_SGLANG
           : flags == FLAGS_TRTLLM ? DIALECT_TRTLLM
                                   : DIALECT_VLLM;
}

static Entries settings_of(const PoolConfig *pool) {
    Entries settings = {0};
    for (const Field *field = pool_fields; field->name; field++) {
        Text value = {0};
        field_format(field, pool, &value);
        if (value.length)
            entries_add(&settings, field->name, value.chars, "");
        text_free(&value);
    }
    return settings;
}

static const char *setting_of(Dialect dialect, const Entry *flag) {
    const EngineFlag *row = engine_flag_named(dialect, flag->name);
    return row ? row->setting : "";
}

// Whether the user's spelling of a setting no longer gives the value that was simulated.
static bool is_outdated(Dialect dialect, const Entry *flag, const Entries *simulated) {
    const EngineFlag *row = engine_flag_named(dialect, flag->name);
    char *value = row && row->style == STYLE_WORD ? engine_flag_read(row, dialect, flag) : NULL;
    const bool is = value && !text_equal(value, entries_value(simulated, row->setting));
    free(value);
    return is;
}

// Gives the user's own flags that still hold. They stand in for the settings that they spell.
static Entries own_flags(Dialect dialect, const Entries *kept, const Entries *simulated,
                         Entries *wanted) {
    bool speculation_changed = false;
    FOR_ENTRIES(flag, kept)
        speculation_changed |= text_equal(setting_of(dialect, flag), "speculative_method") &&
                               is_outdated(dialect, flag, simulated);
    Entries own = {0};
    FOR_ENTRIES(flag, kept) {
        if (names_model(flag) || is_outdated(dialect, flag, simulated) ||
            (speculation_changed && text_mentions(flag->name, "speculative")))
            continue;
        entries_add(&own, flag->name, flag->value, "");
        entries_remove(wanted, setting_of(dialect, flag));
    }
    return own;
}

// Takes out the flags whose names begin with `prefix`, as the members of a JSON object.
static void add_object(Text *json, Entries *flags, const char *prefix) {
    const size_t length = strlen(prefix), start = json->length;
    for (size_t i = 0; i < flags->count; i++) {
        Entry *flag = &flags->items[i];
        if (!flag->name[0] || !text_starts_with(flag->name, prefix))
            continue;
        const size_t key = strcspn(flag->name + length, ".");
        char *inner = text_format("%.*s", (int)(length + key + 1), flag->name);
        char *name = text_format("%.*s", (int)key, flag->name + length);
        text_add(json, json->length == start ? "{" : ",");
        json_add_scalar(json, name);
        text_add(json, ":");
        if (flag->name[length + key])
            add_object(json, flags, inner);
        else
            json_add_scalar(json, flag->value ? flag->value : "true");
        flag->name[0] = '\0';
        free(flag->value);
        flag->value = NULL;
        free(inner);
        free(name);
    }
    text_add(json, json->length == start ? "" : "}");
}

// trtllm-serve has flags for only a few options, and reads the others from a file.
static void move_to_options_file(const char *pool, int32_t server, Entries *flags, Text *command) {
    Entries options = {0}, rest = {0};
    FOR_ENTRIES(flag, flags) {
        const bool is_option =
            name_matches("*.* *_config enable_* disable_* stream_interval print_*", flag->name);
        entries_add(is_option ? &options : &rest, flag->name, flag->value, "");
    }
    Text json = {0};
    add_object(&json, &options, "");
    if (json.length) {
        char *file = text_format("fleetwatt-options-%s-%d.yaml", pool, GREATER(server, 0));
        text_add_shell_word(command, "printf %s ", json.chars);
        text_add_shell_word(command, " >", file);
        text_add(command, "\n");
        entries_add(&rest, "extra_llm_api_options", file, "");
        free(file);
    }
    text_free(&json);
    entries_free(&options);
    entries_free(flags);
    *flags = rest;
}

static void gather_speculation(Entries *flags) {
    Text json = {0};
    add_object(&json, flags, "speculative-config.");
    if (json.length)
        entries_add(flags, "speculative-config", json.chars, "");
    text_free(&json);
}

static Entries wanted_settings(const Entries *simulated, const Notes *names) {
    Entries wanted = {0};
    FOR_ENTRIES(each, simulated)
        if (notes_hold(names, each->name) && !name_matches("model " SERVER_FLAGS, each->name))
            entries_add(&wanted, each->name, each->value, "");
    // We price an EAGLE head by its size, and only the user knows which one to load.
    if (text_equal(entries_value(&wanted, "speculative_method"), "eagle") &&
        !entries_find(&wanted, "speculative_model"))
        entries_add(&wanted, "speculative_model", "${EAGLE_HEAD}", "");
    return wanted;
}

static void add_program(const PoolConfig *pool, Dialect dialect, const Kept *kept,
                        const char *model, Text *command) {
    if (text_equal(pool->engine, "vllm-v0") && !entries_find(&kept->variables, "VLLM_USE_V1"))
        text_add(command, "VLLM_USE_V1=0 ");
    FOR_ENTRIES(each, &kept->variables) {
        text_add(command, "%s=", each->name);
        add_word_with_variables(command, "", each->value);
        text_add(command, " ");
    }
    const char *own_model = entries_value(&kept->flags, "model");
    text_add(command, "%s ", dialects[dialect].program);
    if (*own_model && !text_starts_with(model, "\"$")) // which asks for another checkpoint
        add_word_with_variables(command, "", own_model);
    else
        text_add(command, "%s", model);
}

void server_command(const PoolConfig *pool, const char *model, int32_t server,
                    const Notes *settings, Text *command, Notes *left_out) {
    const Dialect dialect = dialect_of(pool);
    Kept kept = kept_parse(dialect, pool->server_flags);
    Entries simulated = settings_of(pool), wanted = wanted_settings(&simulated, settings);
    Entries own = own_flags(dialect, &kept.flags, &simulated, &wanted), flags = {0};
    settings_to_engine(dialect, &simulated, &wanted);
    FOR_ENTRIES(each, &wanted)
        if (!engine_flag_write(dialect, each->name, each->value, &flags))
            notes_add(left_out, "%s", each->name);
    entries_add_all(&flags, &own);
    if (server >= 0)
        entries_set_count(&flags, "port",
                          entries_count(&flags, "port", dialects[dialect].port) + server, "");
    if (dialect == DIALECT_TRTLLM)
        move_to_options_file(pool->name, server, &flags, command);
    else
        gather_speculation(&flags);
    add_program(pool, dialect, &kept, model, command);
    FOR_ENTRIES(flag, &flags)
        flag_add_words(command, NEXT_LINE, flag);
    text_add(command, "\n");
    entries_free(&flags);
    entries_free(&own);
    entries_free(&wanted);
    entries_free(&simulated);
    kept_free(&kept);
}
