#include "traces/read/format.h"

#define SECONDS TICKS_PER_S
#define MILLISECONDS (TICKS_PER_S / 1000)
#define COLUMNS(...) ((const ColumnName[]){__VA_ARGS__, {.name = NULL}})
#define COLUMN(kind, text) TIMES(kind, text, 0)
#define TIMES(kind, text, ticks)                                                                   \
    { ROLE_##kind, text, ticks }

const char *const role_names[] = {
    "arrival",      "input",        "output",        "end",         "latency",
    "date",         "cached",       "cache_write",   "reasoning",   "total",
    "tenant",       "priority",     "status",        "error",       "session",
    "parent",       "think",        "think_after",   "forks",       "hash_ids",
    "prefix_spans", "prefix_group", "prefix_tokens", "whole_input", "images",
    "request_id",   "parent_span",  "cache_hit",     NULL};

const char *const trace_format_names[] = {"fleetwatt",
                                          "azure",
                                          "burstgpt",
                                          "bailian",
                                          "mooncake",
                                          "vidur",
                                          "splitwise",
                                          "blis",
                                          "tracelab",
                                          "llmservingsim",
                                          "aiperf",
                                          "litellm",
                                          "generic",
                                          "vllm-bench",
                                          "guidellm",
                                          "weka",
                                          "llmservingsim-agents",
                                          NULL};

// clang-format off
#define USAGE_PARTS COLUMN(CACHE_WRITE, "cache_creation_input_tokens"), \
    COLUMN(REASONING, "reasoning_tokens"), COLUMN(TOTAL, "total_tokens")

static const ColumnName usual_names[] = {
    COLUMN(ARRIVAL, "arrival"), COLUMN(ARRIVAL, "arrival_time"), COLUMN(ARRIVAL, "arrived_at"),
    COLUMN(ARRIVAL, "arrival_timestamp"), COLUMN(ARRIVAL, "start_time"), COLUMN(ARRIVAL, "start"),
    COLUMN(ARRIVAL, "started_at"),
    COLUMN(ARRIVAL, "request_start_time"), COLUMN(ARRIVAL, "timestamp"), COLUMN(ARRIVAL, "ts"),
    COLUMN(ARRIVAL, "datetime"), COLUMN(ARRIVAL, "time"), COLUMN(ARRIVAL, "created_at"),
    COLUMN(ARRIVAL, "created"), COLUMN(ARRIVAL, "request_time"), COLUMN(ARRIVAL, "t"),
    COLUMN(ARRIVAL, "date"),
    COLUMN(END, "end_time"), COLUMN(END, "end"), COLUMN(END, "finished_at"),
    COLUMN(END, "completed_at"),
    COLUMN(LATENCY, "latency"), COLUMN(LATENCY, "duration"), COLUMN(LATENCY, "elapsed"),
    COLUMN(DATE, "date"),
    COLUMN(INPUT, "input_tokens"), COLUMN(INPUT, "prompt_tokens"), COLUMN(INPUT, "input_length"),
    COLUMN(INPUT, "input_len"), COLUMN(INPUT, "prompt_length"), COLUMN(INPUT, "prompt_len"),
    COLUMN(INPUT, "num_prompt_tokens"), COLUMN(INPUT, "num_input_tokens"),
    COLUMN(INPUT, "context_tokens"), COLUMN(INPUT, "request_tokens"), COLUMN(INPUT, "tokens_in"),
    COLUMN(INPUT, "in_tokens"), COLUMN(INPUT, "usage.prompt_tokens"),
    COLUMN(INPUT, "usage.input_tokens"), COLUMN(INPUT, "isl"), COLUMN(INPUT, "input"),
    COLUMN(INPUT, "in"),
    COLUMN(OUTPUT, "output_tokens"), COLUMN(OUTPUT, "completion_tokens"),
    COLUMN(OUTPUT, "output_length"), COLUMN(OUTPUT, "output_len"),
    COLUMN(OUTPUT, "completion_length"), COLUMN(OUTPUT, "num_output_tokens"),
    COLUMN(OUTPUT, "generated_tokens"), COLUMN(OUTPUT, "response_tokens"),
    COLUMN(OUTPUT, "tokens_out"), COLUMN(OUTPUT, "out_tokens"),
    COLUMN(OUTPUT, "usage.completion_tokens"), COLUMN(OUTPUT, "usage.output_tokens"),
    COLUMN(OUTPUT, "osl"), COLUMN(OUTPUT, "output"), COLUMN(OUTPUT, "out"),
    COLUMN(CACHED, "cached_tokens"), COLUMN(CACHED, "usage.prompt_tokens_details.cached_tokens"),
    USAGE_PARTS,
    COLUMN(TENANT, "tenant"), COLUMN(TENANT, "tenant_id"), COLUMN(PRIORITY, "priority"),
    COLUMN(SESSION, "session"), COLUMN(SESSION, "session_id"), COLUMN(SESSION, "conversation_id"),
    COLUMN(STATUS, "status"), COLUMN(STATUS, "status_code"), COLUMN(STATUS, "success"),
    COLUMN(ERROR, "error"),
    {.name = NULL},
};

const TableFormat table_formats[] = {
    [TRACE_FLEETWATT] = {
        .marks = {"arrival_s", "input_tokens", "output_tokens"},
        .columns = COLUMNS(TIMES(ARRIVAL, "arrival_s", SECONDS), COLUMN(INPUT, "input_tokens"),
            COLUMN(OUTPUT, "output_tokens"), COLUMN(TENANT, "tenant"), COLUMN(SESSION, "session"),
            COLUMN(PRIORITY, "priority"), COLUMN(CACHED, "cached_tokens"),
            TIMES(THINK, "think_s", SECONDS), COLUMN(FORKS, "forks"),
            COLUMN(PREFIX_SPANS, "prefix_spans"))},
    [TRACE_AZURE] = {
        .marks = {"TIMESTAMP", "ContextTokens", "GeneratedTokens"},
        .columns = COLUMNS(COLUMN(ARRIVAL, "TIMESTAMP"), COLUMN(INPUT, "ContextTokens"),
            COLUMN(OUTPUT, "GeneratedTokens"), COLUMN(IMAGES, "NumImages"))},
    [TRACE_BURSTGPT] = {
        .marks = {"Timestamp", "Request tokens", "Response tokens"},
        .columns = COLUMNS(TIMES(ARRIVAL, "Timestamp", SECONDS), COLUMN(INPUT, "Request tokens"),
            COLUMN(OUTPUT, "Response tokens"), COLUMN(SESSION, "Session ID"))},
    [TRACE_BAILIAN] = {
        .marks = {"chat_id", "input_length", "output_length"},
        .columns = COLUMNS(TIMES(ARRIVAL, "timestamp", SECONDS), COLUMN(INPUT, "input_length"),
            COLUMN(OUTPUT, "output_length"), COLUMN(HASH_IDS, "hash_ids"),
            COLUMN(SESSION, "chat_id"), COLUMN(PARENT, "parent_chat_id")),
        .block_tokens = 16, .hashes_blocks_alone = true},
    [TRACE_MOONCAKE] = {
        .marks = {"input_length", "output_length"},
        .columns = COLUMNS(TIMES(ARRIVAL, "timestamp", MILLISECONDS), COLUMN(INPUT, "input_length"),
            COLUMN(OUTPUT, "output_length"), COLUMN(HASH_IDS, "hash_ids"),
            COLUMN(SESSION, "session_id"), TIMES(THINK, "delay", MILLISECONDS)),
        .block_tokens = 512, .may_add_turns = true},
    [TRACE_VIDUR] = {
        .marks = {"num_prefill_tokens", "num_decode_tokens"},
        .columns = COLUMNS(TIMES(ARRIVAL, "arrived_at", SECONDS),
            COLUMN(INPUT, "num_prefill_tokens"), COLUMN(OUTPUT, "num_decode_tokens"))},
    [TRACE_SPLITWISE] = {
        .marks = {"prompt_size", "token_size"},
        .columns = COLUMNS(TIMES(ARRIVAL, "arrival_timestamp", SECONDS),
            COLUMN(INPUT, "prompt_size"), COLUMN(OUTPUT, "token_size"))},
    [TRACE_BLIS] = {
        .marks = {"arrival_time_us", "input_tokens", "output_tokens"},
        .columns = COLUMNS(COLUMN(ARRIVAL, "arrival_time_us"), COLUMN(INPUT, "input_tokens"),
            COLUMN(OUTPUT, "output_tokens"), COLUMN(STATUS, "status"),
            COLUMN(PREFIX_GROUP, "prefix_group"), COLUMN(PREFIX_TOKENS, "prefix_length"),
            COLUMN(TENANT, "tenant_id"), COLUMN(SESSION, "session_id"),
            COLUMN(THINK, "think_time_us"), COLUMN(WHOLE_INPUT, "input_tokens_reset"),
            COLUMN(WHOLE_INPUT, "server_input_tokens"), COLUMN(PRIORITY, "vllm_priority")),
        .may_add_turns = true},
    [TRACE_TRACELAB] = {
        .marks = {"prefix_len", "input_len", "output_len"},
        .columns = COLUMNS(TIMES(ARRIVAL, "arrival_time", MILLISECONDS), COLUMN(INPUT, "input_len"),
            COLUMN(OUTPUT, "output_len"), COLUMN(PREFIX_TOKENS, "prefix_len"),
            COLUMN(SESSION, "session_id"), COLUMN(THINK_AFTER, "tool_wait_after_ms"))},
    [TRACE_LLMSERVINGSIM] = {
        .marks = {"input_toks", "output_toks"},
        .columns = COLUMNS(COLUMN(ARRIVAL, "arrival_time_ns"),
            TIMES(ARRIVAL, "arrival_time", SECONDS), COLUMN(INPUT, "input_toks"),
            COLUMN(OUTPUT, "output_toks"))},
    [TRACE_AIPERF] = {
        .marks = {"metadata.request_start_ns"},
        .columns = COLUMNS(COLUMN(ARRIVAL, "metadata.request_start_ns"),
            COLUMN(INPUT, "metrics.input_sequence_length.value"),
            COLUMN(OUTPUT, "metrics.output_sequence_length.value"), COLUMN(ERROR, "error"))},
    [TRACE_LITELLM] = {
        .marks = {"startTime", "completion_tokens", "spend"},
        .columns = COLUMNS(COLUMN(ARRIVAL, "startTime"), COLUMN(INPUT, "prompt_tokens"),
            COLUMN(OUTPUT, "completion_tokens"), COLUMN(STATUS, "status"),
            COLUMN(TENANT, "team_id"), COLUMN(ERROR, "cache_hit"),
            COLUMN(CACHED, "cached_tokens"), USAGE_PARTS),
        .is_service_log = true},
    [TRACE_GENERIC] = {.columns = usual_names, .is_service_log = true},
};
// clang-format on
