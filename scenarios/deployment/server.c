// Turns one launch and its flags into a pool's settings.
#include "scenarios/deployment/launch.h"

#include "base/memory.h"
#include "scenarios/deployment/engine_rules.h"
#include "scenarios/deployment/server_flags.h"
#include "scenarios/paths.h"
#include "scenarios/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The path is the container's, so the file may be in the manifest, or beside it.
static bool find_config(const Reader *reader, const Entry *flag, Text *content, char **path) {
    const char *base = path_base_name(flag->value);
    const Entry *held = entries_find(&reader->service->files, base);
    notes_add(&reader->service->configs, "%s", base);
    if (held) {
        text_add(content, "%s", held->value);
        *path = text_ends_with(held->place, base) ? memory_copy_text(held->place)
                                                  : text_format("%s in %s", base, held->place);
        return true;
    }
    *path = path_beside(reader->path, base);
    char *as_written = path_beside(reader->path, flag->value);
    if (access(as_written, F_OK) == 0 && (flag->value[0] != '/' || access(*path, F_OK) != 0)) {
        free(*path);
        *path = memory_copy_text(as_written);
    }
    free(as_written);
    if (!*base || access(*path, F_OK) != 0)
        return FAIL(reader->error,
                    "%s: the server reads options from %.200s, which is not here; put a copy "
                    "beside this file",
                    flag->place, flag->value);
    return input_read_all(*path, LARGEST_DEPLOYMENT_BYTES, content, reader->error);
}

static bool read_config(const Reader *reader, Dialect dialect, const Entry *flag, Entries *flags) {
    Text content = {0};
    char *path = NULL;
    YamlTree tree = {0};
    const bool ok =
        find_config(reader, flag, &content, &path) &&
        yaml_tree_parse(&tree, path, text_chars(&content), reader->error) &&
        (!tree.documents.count || flags_from_yaml(dialect, tree.documents.children->value, path,
                                                  flags, &reader->service->notes, reader->error));
    yaml_tree_free(&tree);
    free(path);
    text_free(&content);
    return ok;
}

// Of a flag given twice the last counts. vLLM's and SGLang's command lines win over their files,
// and TRT-LLM's file wins over its command line.
static bool gather_flags(const Reader *reader, Dialect dialect, const Entries *given,
                         Entries *flags) {
    const Entry *config = NULL;
    FOR_ENTRIES(flag, given)
        config = flag->value && name_matches(dialects[dialect].config, flag->name) ? flag : config;
    const bool file_wins = dialect == DIALECT_TRTLLM;
    if (config && !file_wins && !read_config(reader, dialect, config, flags))
        return false;
    FOR_ENTRIES(flag, given)
        if (flag != config)
            entries_add(flags, flag->name, flag->value, flag->place);
    if (config && file_wins && !read_config(reader, dialect, config, flags))
        return false;
    return flags->count <= MOST_WORDS ||
           FAIL(reader->error, "%s: more than %d options; check the path", reader->path,
                MOST_WORDS);
}

static bool is_worker(const Entries *flags) {
    FOR_ENTRIES(flag, flags)
        if (name_matches("node-rank r data-parallel-start-rank dpr data-parallel-rank dpn",
                         flag->name) &&
            entries_count(flags, flag->name, 0))
            return true;
    return entries_find(flags, "headless");
}

static bool runs_on_cpus(const Launch *launch, const Entries *flags) {
    return name_matches("*-cpu* *:cpu*",
                        path_base_name(entries_value(&launch->facts, FACT_IMAGE))) ||
           text_equal(entries_value(flags, "device"), "cpu");
}

static bool take_settings(const Reader *reader, Dialect dialect, const Entries *flags,
                          Entries *settings) {
    FOR_ENTRIES(flag, flags) {
        // To pass over it would leave cards out of the energy.
        if (name_matches("prefill-context-parallel-size pcp cp_size", flag->name) &&
            entries_count(flags, flag->name, 1) > 1)
            return FAIL(reader->error,
                        "%s: %s: this kind of parallelism is not modelled; describe the pool in "
                        "the scenario, with tensor_parallel_size",
                        flag->place, flag->name);
        const EngineFlag *row = engine_flag_named(dialect, flag->name);
        if (!row)
            continue;
        if (!flag->value && row->style != STYLE_SWITCH)
            return FAIL(reader->error, "%s: %s has no value; give it one", flag->place, flag->name);
        const bool is_open = flag->value && variable_left_in(flag->value);
        char *value =
            is_open ? memory_copy_text(flag->value) : engine_flag_read(row, dialect, flag);
        if (value && *value)
            entries_set(settings, row->setting, value, flag->place);
        free(value);
    }
    return true;
}

// Speculation of a kind that is not modelled must not pass for a draft model.
static void drop_unknown_speculation(Dialect dialect, const Entries *flags, Entries *settings) {
    FOR_ENTRIES(flag, flags) {
        const EngineFlag *row = engine_flag_named(dialect, flag->name);
        if (row && text_equal(row->setting, "speculative_method") &&
            !entries_find(settings, row->setting)) {
            entries_remove(settings, "speculative_model");
            entries_remove(settings, "num_speculative_tokens");
        }
    }
}

// Whether a flag has more to it than the settings hold: awq, where we say int4; an EAGLE head.
static bool says_more(Dialect dialect, const Entry *flag, const Entries *settings) {
    const EngineFlag *row = engine_flag_named(dialect, flag->name);
    if (!row)
        return true;
    const Entry *setting = entries_find(settings, row->setting);
    if (row->style != STYLE_WORD)
        return !setting && text_mentions(row->setting, "speculative");
    return setting ? !text_equal(setting->value, flag->value) : !name_matches("none", flag->value);
}

static void keep_variables(const Launch *launch, Text *kept) {
    FOR_ENTRIES(each, &launch->variables) {
        if (!engine_reads_variable(each->name) || each->name[variable_name_length(each->name)] ||
            entries_find(&launch->variables, each->name) != each)
            continue;
        text_add(kept, "%s%s=", kept->length ? " " : "", each->name);
        if (name_is_secret(each->name) || value_holds_secret(each->value))
            text_add(kept, "\"${%s}\"", each->name);
        else
            add_word_with_variables(kept, "", each->value);
    }
}

// A long value, such as a chat template, becomes a variable that is named after its content.
static void keep_flag(Dialect dialect, const Entry *flag, Text *kept) {
    enum { LONGEST_KEPT_BYTES = 1000 };
    const size_t length = flag->value ? strlen(flag->value) : 0;
    char *name = memory_copy_text(flag->name);
    for (char *at = name; dialect != DIALECT_TRTLLM && *at && *at != '.'; at++)
        *at = (char)(*at == '_' ? '-' : *at);
    char *stand_in =
        text_format("${VALUE_%" PRIX64 "}", hash_bytes(HASH_START, flag->value, length));
    const bool fits = !length || (length <= LONGEST_KEPT_BYTES && !strchr(flag->value, '\n'));
    flag_add_words(kept, kept->length ? " " : "",
                   &(Entry){name, fits ? flag->value : stand_in, NULL});
    free(name);
    free(stand_in);
}

static void keep_other_flags(const Launch *launch, Dialect dialect, const Entries *flags,
                             const char *path, Entries *settings) {
    Text kept = {0};
    keep_variables(launch, &kept);
    FOR_ENTRIES(flag, flags)
        if ((!flag->name[0] || entries_find(flags, flag->name) == flag) &&
            says_more(dialect, flag, settings))
            keep_flag(dialect, flag, &kept);
    if (kept.length)
        entries_set(settings, SERVER_FLAGS, kept.chars, path);
    text_free(&kept);
}

// Only the engines' own images, and mirrors of them, are tagged with the engine's version.
static void take_version(const Launch *launch, Entries *settings) {
    const Entry *image = entries_find(&launch->facts, FACT_IMAGE);
    const bool is_official =
        image &&
        name_matches("*vllm-openai*:* *lmsysorg/sglang:* *tensorrt-llm/release:*", image->value) &&
        !text_mentions(image->value, "lmcache"); // whose tags are LMCache's own versions
    const char *tag = is_official ? strchr(path_base_name(image->value), ':') : NULL;
    tag = tag ? tag + 1 + (tag[1] == 'v') : "";
    size_t length = strspn(tag, "0123456789.");
    length -= length && tag[length - 1] == '.';
    char *version = text_format("%.*s", (int)length, tag);
    const bool has_version = image && name_matches("[0-9].[0-9]*", version);
    if (has_version)
        entries_set(settings, "engine_version", version, image->place);
    // V1 became vLLM's default in 0.8.
    const Entry *choice = entries_find(&launch->variables, "VLLM_USE_V1");
    const bool is_v0 = choice ? text_equal(choice->value, "0")
                              : has_version && name_matches("0.[0-7] 0.[0-7].*", version);
    if (is_v0 && text_equal(entries_value(settings, "engine"), "vllm"))
        entries_set(settings, "engine", "vllm-v0", (choice ? choice : image)->place);
    free(version);
}

// Without a LeaderWorkerSet, `replicas` counts the pods of a server that spans nodes.
static void count_gpus(const Reader *reader, const Entries *flags, Server *server) {
    Entries *settings = &server->settings;
    const int64_t each = entries_count(settings, FACT_GPUS, 0);
    const int64_t used = entries_count(settings, "tensor_parallel_size", 1) *
                         entries_count(settings, "pipeline_parallel_size", 1);
    const double needed = (double)used * (double)entries_count(settings, "data_parallel_size", 1);
    const int64_t nodes = entries_count(flags, "nnodes", entries_count(flags, "n", 1));
    const int64_t pods = entries_count(settings, "replicas", 1);
    if (nodes > 1 && pods % nodes == 0 && (double)each < needed)
        entries_set_count(settings, "replicas", pods / nodes, "");
    else if (each && nodes == 1 && (double)each != needed &&
             !variable_left_in(entries_value(settings, "tensor_parallel_size")))
        notes_add(&reader->service->notes,
                  "%s: %s asks for %" PRId64 " GPUs for each replica, but its flags use %.0f, "
                  "which is what is simulated; total_gpus adds idle ones",
                  entries_find(settings, FACT_GPUS)->place, server->name, each, needed);
    entries_remove(settings, FACT_GPUS);
    entries_remove(settings, FACT_IMAGE);
}

static ServerPhase phase_of(const char *name, const Entries *flags) {
    const char *transfer = entries_value(flags, "kv-transfer-config");
    const char *mode = entries_value(flags, "disaggregation-mode");
    if (strstr(transfer, "kv_producer") || text_equal(mode, "prefill") ||
        entries_find(flags, "is-prefill-worker"))
        return PHASE_PREFILL;
    if (strstr(transfer, "kv_consumer") || text_equal(mode, "decode") ||
        entries_find(flags, "is-decode-worker"))
        return PHASE_DECODE;
    // With kv_both, a proxy decides, and only the names tell.
    if (!*transfer || text_mentions(name, "prefill") == text_mentions(name, "decode"))
        return PHASE_BOTH;
    return text_mentions(name, "prefill") ? PHASE_PREFILL : PHASE_DECODE;
}

static void take_aliases(const Entries *flags, Server *server) {
    char *names = text_format("%s" VALUE_BREAK "%s", entries_value(&server->settings, "model"),
                              entries_value(flags, "served-model-name"));
    char *rest = NULL;
    for (char *name = strtok_r(names, VALUE_BREAK, &rest); name;
         name = strtok_r(NULL, VALUE_BREAK, &rest))
        notes_add(&server->aliases, "%s", name);
    free(names);
}

static bool describe(const Reader *reader, const Launch *launch, Dialect dialect,
                     const Entries *flags) {
    Entries settings = {0};
    entries_add_all(&settings, &launch->facts);
    bool ok = take_settings(reader, dialect, flags, &settings);
    const char *model = entries_value(&settings, "model");
    Server *server =
        service_add_server(reader->service, launch->name ? launch->name : path_base_name(model));
    server->settings = settings;
    server->phase = phase_of(server->name, flags);
    drop_unknown_speculation(dialect, flags, &server->settings);
    ok = ok && settings_from_engine(dialect, &server->settings, reader->error);
    if (ok) {
        take_version(launch, &server->settings);
        count_gpus(reader, flags, server);
        take_aliases(flags, server);
        keep_other_flags(launch, dialect, flags, reader->path, &server->settings);
    }
    return ok;
}

static const char *reason_to_leave_out(const Launch *launch, const Entries *flags) {
    if (runs_on_cpus(launch, flags))
        return "runs on CPUs";
    if (text_equal(entries_value(&launch->facts, "replicas"), "0"))
        return "has no replicas";
    if (name_matches("embed* score classify reward", entries_value(flags, "task")) ||
        name_matches("embed classify", entries_value(flags, "convert")) ||
        text_equal(entries_value(flags, "runner"), "pooling") ||
        entries_find(flags, "is-embedding"))
        return "generates no tokens";
    return is_worker(flags) ? "is a further node of another server" : NULL;
}

bool server_add(const Reader *reader, const Launch *launch, Dialect dialect, const Entries *given) {
    if (reader->service->count == MOST_POOLS)
        return FAIL(reader->error, "%s: more than %d servers; split the file", reader->path,
                    MOST_POOLS);
    Entries flags = {0};
    bool ok = gather_flags(reader, dialect, given, &flags);
    const char *reason = ok ? reason_to_leave_out(launch, &flags) : NULL;
    if (reason)
        notes_add(&reader->service->notes, "%s: %.60s %s, and is left out", reader->path,
                  launch->name ? launch->name : "a command", reason);
    ok = ok && (reason || describe(reader, launch, dialect, &flags));
    entries_free(&flags);
    return ok;
}
