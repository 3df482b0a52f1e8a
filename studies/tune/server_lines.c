#include "studies/tune/server_lines.h"

#include "base/memory.h"
#include "models/catalog.h"
#include "studies/tune/checkpoint.h"

#include <stdlib.h>
#include <string.h>

static bool is_among(const char *name, const char *const *names) {
    for (; *names; names++)
        if (text_equal(*names, name))
            return true;
    return false;
}

#define IS_AMONG(name, ...) is_among(name, (const char *const[]){__VA_ARGS__, NULL})

// `eager` and a user's engine file have defaults that the program which is printed lacks.
static bool is_real_engine(const PoolConfig *pool) {
    return IS_AMONG(pool->engine, "vllm", "vllm-v0", "sglang", "trtllm");
}

// The batch limits are always printed, since their defaults differ between releases and cards. So
// is a max_model_len that was shrunk to fit the cache, without which the engine refuses to start.
static bool must_be_pinned(const PoolConfig *pool, const char *name) {
    if (text_equal(name, "max_model_len"))
        return pool->max_model_len < pool->deployment.llm.max_context;
    return IS_AMONG(name, "max_num_seqs", "max_num_batched_tokens") ||
           (!is_real_engine(pool) && IS_AMONG(name, "gpu_memory_utilization",
                                              "enable_chunked_prefill", "enable_prefix_caching"));
}

// Those that other lines carry, or that describe the service and do not set it.
static bool is_no_flag(const PoolConfig *pool, const char *name) {
    return IS_AMONG(name, "gpu", "model", VLLM_CONFIG, "replicas", "power_cap", "clock",
                    "quantization", "engine_version", "gpu_price", "gpu_life",
                    "gpu_hourly_price") ||
           (text_equal(name, "engine") && is_real_engine(pool));
}

static char *value_of(const Setting *setting, const PoolConfig *pool) {
    const void *object = setting->section == SECTION_POOL ? setting_object(setting, pool) : NULL;
    Text value = {0};
    if (object)
        field_format(setting->field, object, &value);
    return text_take(&value);
}

static Notes list_settings(const Scenario *scenario, const PoolConfig *pool) {
    Notes names = {0};
    for (Setting setting = {0}; settings_next(&setting);) {
        const Field *field = setting.field;
        char *value = value_of(&setting, pool);
        const bool is_given = scenario_find(scenario, SECTION_POOL, pool->name, field->name) &&
                              !(field->fallback && text_equal(field->fallback, value));
        if (value[0] && !is_no_flag(pool, field->name) &&
            (is_given || must_be_pinned(pool, field->name)))
            notes_add(&names, "%s", field->name);
        free(value);
    }
    return names;
}

static void note_unset(const PoolConfig *pool, const char *name, Notes *unset) {
    Setting setting;
    Error impossible;
    if (!settings_find(name, &setting, &impossible))
        return;
    char *value = value_of(&setting, pool);
    notes_add(unset, "%s = %s", name, value);
    free(value);
}

static void add_flag(const Field *field, const PoolConfig *pool, Text *text) {
    Text value = {0};
    field_format(field, pool, &value);
    const bool is_switch = field->choices == toggle_names;
    text_add(text, " \\\n    --%s",
             is_switch && text_equal(text_chars(&value), "false") ? "no-" : "");
    for (const char *at = field->name; *at; at++)
        text_add(text, "%c", *at == '_' ? '-' : *at);
    if (!is_switch)
        text_add_shell_word(text, " ", text_chars(&value));
    text_free(&value);
}

static void server_command(const PoolConfig *pool, const char *model, int32_t server,
                           const Notes *names, Text *command, Notes *left_out) {
    text_add(command, "vllm serve %s", model);
    if (server >= 0)
        text_add(command, " --port %d", 8000 + server);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (IS_AMONG(name, "tensor_parallel_size", "max_num_seqs", "max_num_batched_tokens",
                     "max_model_len", "gpu_memory_utilization", "kv_cache_dtype",
                     "enable_chunked_prefill", "enable_prefix_caching", "scheduling_policy",
                     "scheduler_reserve_full_isl") ||
            (text_equal(name, "quantization") && pool->quantization == FORMAT_FP8))
            add_flag(fields_find(pool_fields, name), pool, command);
        else
            notes_add(left_out, "%s", name);
    }
}

// Where there are several servers, each takes one line.
static void add_command(const char *command, bool is_joined, Text *text) {
    for (const char *end = NULL; is_joined && (end = strstr(command, "\\\n"));) {
        text_add_bytes(text, command, (size_t)(end - command));
        command = end + 2 + strspn(end + 2, " ");
    }
    text_add(text, "%s", command);
}

void server_add_line(const Scenario *scenario, const PoolConfig *pool, int32_t server, Text *text,
                     Notes *unset) {
    const Checkpoint checkpoint = checkpoint_of(pool);
    Notes names = list_settings(scenario, pool), left_out = {0};
    if (checkpoint.needs_quantization)
        notes_add(&names, "quantization");
    Text command = {0};
    server_command(pool, checkpoint.word, server, &names, &command, &left_out);
    add_command(text_trim(command.chars), server >= 0, text);
    for (size_t i = 0; i < left_out.count; i++)
        note_unset(pool, left_out.items[i], unset);
    text_free(&command);
    notes_free(&names);
    notes_free(&left_out);
    free(checkpoint.word);
}
