#include "studies/tune/server_lines.h"

#include "base/memory.h"
#include "models/release.h"
#include "models/speculation.h"
#include "scenarios/deployment/server_flags.h"
#include "studies/trials/grid.h"
#include "studies/tune/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>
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

// The batch limits and any drafts are always printed, since their defaults differ between releases
// and cards. So is a max_model_len that was shrunk to fit the cache, without which the engine
// refuses to start, and the chunking of vLLM's first engine, whose default follows the context.
static bool must_be_pinned(const PoolConfig *pool, const char *name) {
    if (text_equal(name, "max_model_len"))
        return pool->max_model_len < pool->deployment.llm.max_context;
    if (text_equal(name, "enable_chunked_prefill") && text_equal(pool->engine, "vllm-v0"))
        return true;
    return IS_AMONG(name, "max_num_seqs", "max_num_batched_tokens", "speculative_method",
                    "num_speculative_tokens") ||
           (!is_real_engine(pool) && IS_AMONG(name, "gpu_memory_utilization",
                                              "enable_chunked_prefill", "enable_prefix_caching"));
}

// Those that other lines carry, or that describe the service and do not set it.
static bool is_no_flag(const PoolConfig *pool, const char *name) {
    return IS_AMONG(name, "gpu", "model", VLLM_CONFIG, SERVER_FLAGS, "replicas", "power_cap",
                    "clock", "quantization", "engine_version", "gpu_price", "gpu_life",
                    "gpu_hourly_price") ||
           (text_equal(name, "engine") && is_real_engine(pool));
}

static bool speaks(const PoolConfig *pool, EngineFlags flags) {
    return pool->deployment.engine.flags == flags;
}

// An older vLLM would stop at the flag, or at a size of offload that names no backend.
static bool is_too_new(const PoolConfig *pool, const char *name) {
    const char *since = text_equal(name, "scheduler_reserve_full_isl") ? "0.19"
                        : text_equal(name, "kv_offloading_size")       ? "0.15"
                                                                       : NULL;
    return since && speaks(pool, FLAGS_VLLM) &&
           release_compare(pool->deployment.engine.version, since) < 0;
}

static char *value_of(const Setting *setting, const PoolConfig *pool) {
    const void *object = setting->section == SECTION_POOL ? setting_object(setting, pool) : NULL;
    Text value = {0};
    if (object)
        field_format(setting->field, object, &value);
    return text_take(&value);
}

static Notes list_settings(const Scenario *scenario, const PoolConfig *pool, Notes *left_out) {
    Notes names = {0};
    for (Setting setting = {0}; settings_next(&setting);) {
        const Field *field = setting.field;
        char *value = value_of(&setting, pool);
        const bool is_given = scenario_find(scenario, SECTION_POOL, pool->name, field->name) &&
                              !(field->fallback && text_equal(field->fallback, value));
        if (value[0] && !is_no_flag(pool, field->name) &&
            (is_given || must_be_pinned(pool, field->name)))
            notes_add(is_too_new(pool, field->name) ? left_out : &names, "%s", field->name);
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

static void note_parameters(const ScriptConfig *script, Notes *unset) {
    for (size_t i = 0; i < script->parameter_count; i++) {
        const Field field = parameter_field(&script->parameters[i]);
        Text value = {0};
        field_format(&field, &script->parameters[i], &value);
        notes_add(unset, SCRIPT_PREFIX "%s = %s", field.name, text_chars(&value));
        text_free(&value);
    }
}

// The user's flags are in the words of the engine that the scenario had before it was varied.
static bool has_foreign_flags(const Scenario *scenario, const PoolConfig *pool) {
    const Assignment *engine = scenario_find(scenario, SECTION_POOL, pool->name, "engine");
    if (!pool->server_flags[0] || !engine || !text_equal(engine->origin, GRID_ORIGIN))
        return false;
    Scenario earlier = *scenario;
    earlier.count = (size_t)(engine - scenario->assignments);
    const Assignment *own = scenario_find(&earlier, SECTION_POOL, pool->name, "engine");
    const char *name = own ? own->value : "vllm";
    return !text_equal(name, pool->engine) &&
           !(text_starts_with(name, "vllm") && text_starts_with(pool->engine, "vllm"));
}

// A line that writes the server's options file may come first. Where there are several servers,
// each takes one line.
static void add_command(const char *command, Cards cards, bool is_joined, Text *text) {
    const size_t preamble = text_starts_with(command, "printf ") ? strcspn(command, "\n") + 1 : 0;
    text_add_bytes(text, command, preamble);
    command += preamble;
    cards_add_visibility(cards, text);
    for (const char *end = NULL; is_joined && (end = strstr(command, "\\\n"));) {
        text_add_bytes(text, command, (size_t)(end - command));
        command = end + 2 + strspn(end + 2, " ");
    }
    text_add(text, "%s", command);
}

const char *server_spanning_advice(const PoolConfig *pool) {
    if (speaks(pool, FLAGS_SGLANG))
        return "Run this on each, with NODE_RANK from 0 and HEAD the first one's address.";
    if (speaks(pool, FLAGS_TRTLLM))
        return "Start this over them with trtllm-llmapi-launch, as one task for each GPU.";
    return "Join them with `ray start`, and run this on the first.";
}

PRINTF_LIKE(2) static void add_flags(PoolConfig *pool, const char *format, ...) {
    Text flags = {0};
    text_add(&flags, "%s ", pool->server_flags);
    TEXT_ADD_ARGUMENTS(&flags, format);
    snprintf(pool->server_flags, sizeof pool->server_flags, "%s", text_chars(&flags));
    text_free(&flags);
}

// Unless the user's own flags already say how.
static void add_spanning_flags(PoolConfig *pool, int64_t nodes) {
    if (speaks(pool, FLAGS_TRTLLM) || strstr(pool->server_flags, "nnodes") ||
        strstr(pool->server_flags, "executor-backend"))
        return;
    if (speaks(pool, FLAGS_SGLANG))
        add_flags(pool,
                  "--nnodes %" PRId64
                  " --node-rank \"${NODE_RANK}\" --dist-init-addr \"${HEAD}:5000\"",
                  nodes);
    else
        add_flags(pool, "--distributed-executor-backend ray%s",
                  pool_ranks(pool) > 1 ? " --data-parallel-backend ray" : "");
}

// Given a number of steps, SGLang no longer chooses the rest of the tree. We simulate one chain.
static void add_draft_chain_flags(PoolConfig *pool) {
    if (!speaks(pool, FLAGS_SGLANG) || !pool->drafts)
        return;
    if (pool->speculative_method != SPECULATE_NGRAM && !strstr(pool->server_flags, "eagle-topk"))
        add_flags(pool, "--speculative-eagle-topk 1");
    if (!strstr(pool->server_flags, "num-draft-tokens"))
        add_flags(pool, "--speculative-num-draft-tokens %d", (int)pool->drafts + 1);
}

// Puts what the real engine needs in place of our defaults and the catalog's names.
static void spell_out_speculation(PoolConfig *pool) {
    char *draft = checkpoint_of_draft(pool);
    if (draft)
        snprintf(pool->speculative_model, sizeof pool->speculative_model, "%s", draft);
    free(draft);
    if (!pool->drafts)
        return;
    pool->num_speculative_tokens = pool->drafts;
    if (pool->speculative_method == FIELD_UNSET)
        pool->speculative_method = SPECULATE_DRAFT;
}

void server_add_line(const Scenario *scenario, const PoolConfig *pool, Cards cards, int32_t server,
                     Text *text, Notes *unset) {
    const Checkpoint checkpoint = checkpoint_of(pool);
    PoolConfig printed = *pool;
    spell_out_speculation(&printed);
    Notes left_out = {0}, names = list_settings(scenario, &printed, &left_out);
    if (checkpoint.needs_quantization)
        notes_add(&names, "quantization");
    if (has_foreign_flags(scenario, pool)) {
        printed.server_flags[0] = '\0';
        notes_add(&left_out, SERVER_FLAGS);
    }
    add_draft_chain_flags(&printed);
    if (cards.count < pool_replica_gpus(pool))
        add_spanning_flags(&printed, (pool_replica_gpus(pool) + cards.count - 1) / cards.count);
    Text command = {0};
    server_command(&printed, checkpoint.word, server, &names, &command, &left_out);
    add_command(text_trim(command.chars), cards, server >= 0, text);
    for (size_t i = 0; i < left_out.count; i++)
        note_unset(pool, left_out.items[i], unset);
    note_parameters(&pool->script, unset);
    text_free(&command);
    notes_free(&names);
    notes_free(&left_out);
    free(checkpoint.word);
}
