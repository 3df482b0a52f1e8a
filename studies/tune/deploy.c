#include "studies/tune/deploy.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Settings that `vllm serve` spells as we do.
static const char *const vllm_settings[] = {
    "tensor_parallel_size",   "max_num_seqs",
    "max_num_batched_tokens", "max_model_len",
    "gpu_memory_utilization", "kv_cache_dtype",
    "enable_chunked_prefill", "enable_prefix_caching",
    "scheduling_policy",      "scheduler_reserve_full_isl",
};
// Those that the lines carry in some other way.
static const char *const carried_settings[] = {
    "gpu", "model", "vllm_config", "replicas", "power_cap", "clock", "kv_cache_tokens",
};

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_equal(names[i], name))
            return true;
    return false;
}

static void add_card_limits(const PoolConfig *pool, Text *text) {
    const double cap_w =
        isnan(pool->power_cap.value) ? pool->deployment.gpu.rated_w : pool->power_cap.value;
    text_add(text, "sudo nvidia-smi -pl %g\n", cap_w);
    if (isnan(pool->clock.value))
        text_add(text, "sudo nvidia-smi -rgc\n");
    else
        text_add(text, "sudo nvidia-smi -lgc %.0f,%.0f\n", pool->clock.value, pool->clock.value);
}

static void add_model(const PoolConfig *pool, Text *text) {
    const char *ids = pool->deployment.llm.hub_ids;
    char *model = ids[0] && !words_include(ids, pool->model)
                      ? text_format("%.*s", (int)strcspn(ids, " "), ids)
                      : memory_copy_text(pool->model);
    if (text_ends_with(model, "/config.json"))
        *strrchr(model, '/') = '\0';
    text_add_shell_word(text, "", model);
    free(model);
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
        text_add(text, " %s", text_chars(&value));
    text_free(&value);
}

static bool is_given(const Scenario *scenario, const PoolConfig *pool, const char *name) {
    return scenario_find(scenario, SECTION_POOL, pool->name, name) != NULL;
}

// vLLM refuses to start where we shrink max_model_len, and lacks another engine's defaults.
static bool needs_flag(const Scenario *scenario, const PoolConfig *pool, const Field *field) {
    if (!field_is_set(field, pool))
        return false;
    if (is_given(scenario, pool, field->name))
        return true;
    if (text_equal(field->name, "max_model_len"))
        return pool->max_model_len < pool->deployment.llm.max_context;
    return !field->fallback && !text_equal(pool->engine, "vllm") &&
           !text_equal(field->name, "scheduler_reserve_full_isl");
}

// vLLM can make FP8 weights as it loads them; the other formats need a checkpoint that has them.
static bool quantizes_on_load(const PoolConfig *pool) {
    return pool->deployment.weight_format == FORMAT_FP8 &&
           pool->deployment.llm.format == FORMAT_NONE;
}

static void add_server(const Scenario *scenario, const PoolConfig *pool, Text *text) {
    text_add(text, "vllm serve ");
    add_model(pool, text);
    for (size_t i = 0; i < COUNT_OF(vllm_settings); i++) {
        const Field *field = fields_find(pool_fields, vllm_settings[i]);
        if (needs_flag(scenario, pool, field))
            add_flag(field, pool, text);
    }
    if (quantizes_on_load(pool))
        text_add(text, " \\\n    --quantization fp8");
    if (is_given(scenario, pool, "kv_cache_tokens") && pool->kv_cache_tokens != FIELD_UNSET)
        text_add(text, " \\\n    --block-size %d --num-gpu-blocks-override %" PRId64,
                 KV_BLOCK_TOKENS, pool->kv_cache_tokens / KV_BLOCK_TOKENS);
    text_add(text, "\n");
}

static bool needs_no_comment(const PoolConfig *pool, const Field *field, const char *value) {
    if (text_equal(field->name, "quantization"))
        return quantizes_on_load(pool) ||
               pool->deployment.weight_format == pool->deployment.llm.format;
    return !value[0] || (field->fallback && text_equal(field->fallback, value)) ||
           is_among(field->name, vllm_settings, COUNT_OF(vllm_settings)) ||
           is_among(field->name, carried_settings, COUNT_OF(carried_settings));
}

static void add_comments(const Scenario *scenario, const PoolConfig *pool, Text *text) {
    for (Setting setting = {0}; settings_next(&setting);) {
        const void *object =
            setting.section == SECTION_POOL ? setting_object(&setting, pool) : NULL;
        if (!object || !is_given(scenario, pool, setting.field->name))
            continue;
        Text value = {0};
        field_format(setting.field, object, &value);
        if (!needs_no_comment(pool, setting.field, text_chars(&value))) {
            text_add(text, "# Not set by these commands: %s = ", setting.field->name);
            text_add_printable(text, text_chars(&value));
            text_add(text, "\n");
        }
        text_free(&value);
    }
}

void deploy_commands(const Scenario *scenario, const SimConfig *config, Text *text) {
    for (const PoolConfig *pool = config->pools; pool < config->pools + config->pool_count;
         pool++) {
        text_add(text, "%s# ", pool > config->pools ? "\n" : "");
        if (config->pool_count > 1)
            text_add(text, "Pool %s: ", pool->name);
        text_add(text, "%" PRId64 " replica%s, each on %" PRId64 " x ", pool->replicas,
                 pool->replicas == 1 ? "" : "s", pool->tensor_parallel_size);
        text_add_printable(text, pool->deployment.gpu.name);
        text_add(text, "\n");
        add_card_limits(pool, text);
        add_server(scenario, pool, text);
        add_comments(scenario, pool, text);
    }
}
