#include "scenarios/deployment/engine_flags.h"

#include "base/memory.h"
#include "base/quantity.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const DialectFacts dialects[] = {
    {"vllm", "vllm serve", "config", 8000},
    {"sglang", "python3 -m sglang.launch_server --model-path", "config", 30000},
    {"trtllm", "trtllm-serve", "extra_llm_api_options config", 8000},
};

// From vLLM's arg_utils.py, SGLang's server_args.py and TRT-LLM's trtllm-serve.
// clang-format off
static const EngineFlag flags[] = {
    {"model", STYLE_PLAIN, {"model model-tag", "model-path model", "model"}},
    {"tensor_parallel_size", STYLE_PLAIN,
     {"tensor-parallel-size tp", "tp-size tensor-parallel-size tp", "tp_size tensor_parallel_size"}},
    {"pipeline_parallel_size", STYLE_PLAIN,
     {"pipeline-parallel-size pp", "pp-size pipeline-parallel-size pp", "pp_size pipeline_parallel_size"}},
    {"data_parallel_size", STYLE_PLAIN, {"data-parallel-size dp", "dp-size data-parallel-size dp", NULL}},
    {ATTENTION_DP, STYLE_SWITCH, {NULL, "enable-dp-attention", "enable_attention_dp"}},
    {"enable_expert_parallel", STYLE_SWITCH,
     {"enable-expert-parallel ep !no-enable-expert-parallel", NULL, NULL}},
    {"enable_expert_parallel", STYLE_PLAIN,
     {NULL, "ep-size expert-parallel-size ep", "ep_size moe_expert_parallel_size"}},
    {"enable_expert_parallel", STYLE_SWITCH, {NULL, "enable-ep-moe", NULL}},
    {"quantization", STYLE_WORD, {"quantization q", "quantization", NULL}},
    {"kv_cache_dtype", STYLE_WORD,
     {"kv-cache-dtype", "kv-cache-dtype", "kv_cache_config.dtype kv_cache_dtype"}},
    {"max_num_seqs", STYLE_PLAIN, {"max-num-seqs", "max-running-requests", "max_batch_size"}},
    {"max_num_batched_tokens", STYLE_LENGTH,
     {"max-num-batched-tokens", "chunked-prefill-size", "max_num_tokens"}},
    {"max_model_len", STYLE_LENGTH, {"max-model-len", "context-length", "max_seq_len"}},
    {"gpu_memory_utilization", STYLE_PLAIN,
     {"gpu-memory-utilization", "mem-fraction-static",
      "kv_cache_free_gpu_memory_fraction free_gpu_memory_fraction kv_cache_config.free_gpu_memory_fraction"}},
    {"kv_cache_tokens", STYLE_PLAIN,
     {"num-gpu-blocks-override", "max-total-tokens", "kv_cache_config.max_tokens"}},
    {"block_size", STYLE_PLAIN, {"block-size", "page-size", "kv_cache_config.tokens_per_block"}},
    {"kv_offloading_size", STYLE_PLAIN, {"kv-offloading-size", NULL, NULL}},
    {"enable_chunked_prefill", STYLE_SWITCH,
     {"enable-chunked-prefill !no-enable-chunked-prefill", NULL, "enable_chunked_prefill"}},
    {"enable_prefix_caching", STYLE_SWITCH,
     {"enable-prefix-caching !no-enable-prefix-caching", "!disable-radix-cache",
      "kv_cache_config.enable_block_reuse"}},
    {"scheduler_reserve_full_isl", STYLE_SWITCH,
     {"scheduler-reserve-full-isl !no-scheduler-reserve-full-isl", NULL, NULL}},
    {"scheduling_policy", STYLE_PLAIN, {"scheduling-policy", NULL, NULL}},
    {"enforce_eager", STYLE_SWITCH, {"enforce-eager !no-enforce-eager", "disable-cuda-graph", NULL}},
    {"speculative_method", STYLE_WORD,
     {"speculative-config.method", "speculative-algorithm speculative-algo",
      "speculative_config.decoding_type"}},
    {"speculative_model", STYLE_PLAIN,
     {"speculative-config.model speculative-model", "speculative-draft-model-path speculative-draft-model",
      "speculative_config.speculative_model_dir speculative_config.speculative_model"}},
    {"num_speculative_tokens", STYLE_PLAIN,
     {"speculative-config.num_speculative_tokens num-speculative-tokens", "speculative-num-steps",
      "speculative_config.max_draft_len speculative_config.num_nextn_predict_layers"}},
};

static const struct {
    const char *setting, *value;
    const char *read;                   // patterns, in any dialect
    const char *written[DIALECT_COUNT]; // NULL where the checkpoint has to say it
} words[] = {
    {"quantization", "fp8", "fp8* *_fp8", {"fp8", "fp8"}},
    {"quantization", "int4", "awq* gptq* marlin bitsandbytes moe_wna16 int4", {"awq_marlin", "awq_marlin"}},
    {"quantization", "int8", "*_int8", {"compressed-tensors", "w8a8_int8"}},
    {"quantization", "mxfp4", "mxfp4*", {"mxfp4", "mxfp4"}},
    {"quantization", "nvfp4", "modelopt_fp4 *nvfp4", {"modelopt_fp4", "modelopt_fp4"}},
    {"quantization", "", "none", {0}},
    {"kv_cache_dtype", "fp8", "fp8*", {"fp8", "fp8_e4m3", "fp8"}},
    {"kv_cache_dtype", "auto", "auto", {"auto", "auto", "auto"}},
    {"kv_cache_dtype", "bfloat16", "bfloat16 float16 bf16", {"bfloat16", "bf16", NULL}},
    {"speculative_method", "draft", "draft_model standalone drafttarget",
     {"draft_model", "STANDALONE", "DraftTarget"}},
    {"speculative_method", "mtp", "mtp *_mtp nextn", {"mtp", "NEXTN", "MTP"}},
    {"speculative_method", "eagle", "eagle eagle3", {"eagle3", "EAGLE3", "Eagle"}},
    {"speculative_method", "ngram", "ngram ngram_gpu", {"ngram", "NGRAM", "NGram"}},
};
// clang-format on

static const char harmless_flags[] =
    "host port *-port *-address *-addr uds root-path served-model-name *api-key hf-token ssl-* "
    "enable-ssl-* allow-credentials allowed-* middleware *log-level* log-* *-log-* *-logging "
    "*-logs max-log-len show-* enable-metrics* *-metrics bucket-* otlp-* collect-* enable-trace "
    "download-dir load-format model-loader-* safetensors-* use-tqdm-on-load trust-remote-code "
    "tokenizer tokenizer-path tokenizer-revision seed random-seed chat-template* response-role "
    "enable-auto-tool-choice tool-call-parser tool-parser-plugin reasoning-parser "
    "enable-prompt-tokens-details enable-request-id-headers enable-cache-report "
    "enable-force-include-usage disable-fastapi-docs *-timeout skip-server-warmup nnodes n "
    "node-rank r data-parallel-size-local dpl data-parallel-start-rank dpr data-parallel-rank dpn "
    "disaggregation-mode is-*-worker model-name";

// Cuts what does not fit, which no pattern is long enough to need.
static void fold(const char *text, size_t length, char *folded, size_t size) {
    length = LESSER(length, size - 1);
    for (size_t i = 0; i < length; i++)
        folded[i] = (char)(text[i] == '_' ? '-' : tolower((unsigned char)text[i]));
    folded[length] = '\0';
}

// The pattern that matches, with any '!' before it; NULL if none does.
static const char *match(const char *patterns, const char *name) {
    char wanted[1024], pattern[128];
    fold(name, strlen(name), wanted, sizeof wanted);
    for (const char *at = patterns ? patterns : ""; *at; at += *at == ' ') {
        const size_t length = strcspn(at, " ");
        fold(at, length, pattern, sizeof pattern);
        if (fnmatch(pattern + (*at == '!'), wanted, 0) == 0)
            return at;
        at += length;
    }
    return NULL;
}

bool name_matches(const char *patterns, const char *name) {
    return match(patterns, name) != NULL;
}

const EngineFlag *engine_flag_named(Dialect dialect, const char *name) {
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (match(flags[i].names[dialect], name))
            return &flags[i];
    return NULL;
}

char *engine_flag_in_full(Dialect dialect, const char *name) {
    enum { SHORTEST_START = 6 };
    const size_t typed = strlen(name);
    const bool may_be_cut = dialect != DIALECT_TRTLLM && typed >= SHORTEST_START &&
                            !strpbrk(name, "*?[\\") && !engine_flag_named(dialect, name);
    char *start = text_format("%s*", name), *found = NULL;
    size_t rows = 0;
    for (size_t i = 0; may_be_cut && i < COUNT_OF(flags); i++) {
        char *names = memory_copy_text(flags[i].names[dialect] ? flags[i].names[dialect] : "");
        char *rest = names, *each = NULL;
        while ((each = strsep(&rest, " !")) && (strchr(each, '.') || !name_matches(start, each))) {
        }
        if (each && rows++ == 0)
            found = memory_copy_text(each);
        free(names);
    }
    free(start);
    if (rows == 1)
        return found;
    free(found);
    return memory_copy_text(name);
}

// 32k is 32,000 and 32K is 32,768.
static char *read_length(const char *value) {
    static const char letters[] = "kmKM";
    static const double factors[] = {1e3, 1e6, 1024, 1048576};
    char *end = NULL;
    const double number = strtod(value, &end);
    const char *letter = end > value && *end && !end[1] ? strchr(letters, *end) : NULL;
    if (letter)
        return memory_copy_text(number_exact(round(number * factors[letter - letters])).chars);
    return memory_copy_text(name_matches("auto none", value) ? "-1" : value);
}

static char *read_switch(const char *value, bool is_negative) {
    const bool is_on = !value || name_matches("true yes on 1", value);
    if (!is_on && !name_matches("false no off 0", value))
        return memory_copy_text(value);
    return memory_copy_text(is_on != is_negative ? "true" : "false");
}

char *engine_flag_read(const EngineFlag *row, Dialect dialect, const Entry *flag) {
    const char *value = flag->value ? flag->value : "";
    if (row->style == STYLE_SWITCH)
        return read_switch(flag->value, *match(row->names[dialect], flag->name) == '!');
    if (row->style == STYLE_LENGTH)
        return read_length(value);
    if (row->style == STYLE_PLAIN)
        return memory_copy_text(text_equal(value, "None") ? "" : value);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(words[i].setting, row->setting) && match(words[i].read, value))
            return memory_copy_text(words[i].value);
    return NULL;
}

static void add_flag(Entries *list, const char *names, const char *value) {
    char *name = text_format("%.*s", (int)strcspn(names, " "), names);
    entries_set(list, name, value, "");
    free(name);
}

// A switch that has only one form is the other way by default.
static void write_switch(const char *names, Dialect dialect, bool is_on, Entries *list) {
    const char *negative = strchr(names, '!');
    if (dialect == DIALECT_TRTLLM)
        add_flag(list, names, is_on ? "true" : "false");
    else if (is_on ? negative != names : negative != NULL)
        add_flag(list, is_on ? names : negative + 1, NULL);
}

static const char *word_for(Dialect dialect, const char *setting, const char *value) {
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(words[i].setting, setting) && text_equal(words[i].value, value))
            return words[i].written[dialect];
    return NULL;
}

bool engine_flag_write(Dialect dialect, const char *setting, const char *value, Entries *list) {
    for (const EngineFlag *row = flags; row < flags + COUNT_OF(flags); row++) {
        const char *names = row->names[dialect];
        if (!names || !text_equal(row->setting, setting))
            continue;
        const char *written = row->style == STYLE_WORD ? word_for(dialect, setting, value) : value;
        if (row->style == STYLE_SWITCH)
            write_switch(names, dialect, text_equal(value, "true"), list);
        else if (written)
            add_flag(list, names, written);
        return written != NULL;
    }
    return false;
}

bool engine_flag_is_map(Dialect dialect, const char *name) {
    return dialect != DIALECT_SGLANG && name_matches("speculative-config kv_cache_config", name);
}

bool engine_flag_is_switch(Dialect dialect, const char *name) {
    const EngineFlag *row = engine_flag_named(dialect, name);
    return row ? row->style == STYLE_SWITCH
               : name_matches("enable-* disable-* no-* trust-remote-code headless async-scheduling",
                              name);
}

bool engine_flag_is_list(const char *name) {
    return name_matches("served-model-name api-key lora-modules lora-paths *-sizes *-bs", name);
}

bool engine_flag_is_harmless(const Entry *flag) {
    const char *value = flag->value ? flag->value : "";
    if (name_matches("dtype", flag->name))
        return name_matches("auto half float16 bfloat16", value);
    if (name_matches("backend", flag->name))
        return name_matches("pytorch", value);
    // It makes a server one half of a disaggregated pair, which is modelled.
    if (name_matches("kv-transfer-config", flag->name))
        return name_matches("*kv_producer* *kv_consumer* *\"NixlConnector\"*", value);
    return name_matches(harmless_flags, flag->name);
}

bool engine_reads_variable(const char *name) {
    return name_matches("VLLM_* SGLANG_* SGL_* TRTLLM_* TLLM_* LMCACHE_* NCCL_*", name);
}

bool engine_variable_is_harmless(const char *name) {
    return name_matches("*_LOG* *_DEBUG* *_PORT *_HOST *_IP *_DIR *_ROOT *_PATH *_TIMEOUT* *_KEY "
                        "*_USAGE_* *_DO_NOT_TRACK *_IFNAME *_MULTIPROC_METHOD VLLM_ALLOW_* "
                        "VLLM_USE_V1 VLLM_USE_MODELSCOPE",
                        name);
}
