// The ways in which one engine's scheduler differs from another's. They are keys of an engine's
// file, and each one's fallback is what vLLM V1 did at first.
#pragma once

#include "base/field.h"

enum { MOST_BLOCK_TOKENS = 256 };

typedef enum {
    PREFILL_FIRST_NEVER,
    PREFILL_FIRST_UNLESS_CHUNKED,
    PREFILL_FIRST_ALWAYS,
} PrefillFirst;
typedef enum { VICTIM_NEWEST, VICTIM_LEAST_ADVANCED } Victim;

extern const char *const prefill_first_names[];
extern const char *const victim_names[];

typedef struct {
    int64_t block_size, latent_block_size;
    PrefillFirst prefill_first;
    Victim victim;
    bool plans_ahead, long_prompts_overrun, ranks_share_budget;
    int64_t rank_padding_tokens, speculative_max_num_seqs;
    double admission_watermark;
    double reply_reserve, least_reply_reserve;
    int64_t reply_reserve_steps, reply_reserve_tokens;
} SchedulerRules;

// Rows for the table of a Type that has these as its member `rules`.
// clang-format off
#define SCHEDULER_RULE_FIELDS(Type)                                                                \
    FIELD_INTEGER(Type, "block_size", rules.block_size, 1, MOST_BLOCK_TOKENS, .fallback = "16",    \
        .help = "The default of that setting"),                                                    \
    FIELD_INTEGER(Type, "latent_block_size", rules.latent_block_size, 1, MOST_BLOCK_TOKENS,        \
        .unset_means = "block_size", .help = "The default for a model with latent attention"),     \
    FIELD_CHOICE(Type, "prefill_first", rules.prefill_first, prefill_first_names,                  \
        .fallback = "never", .help = "When `batching` defaults to prefill-first"),                 \
    FIELD_CHOICE(Type, "preempts", rules.victim, victim_names, .fallback = "newest",               \
        .help = "Which request loses its KV when the cache is full"),                              \
    FIELD_BOOL(Type, "plans_ahead", rules.plans_ahead, .fallback = "false",                        \
        .help = "Whether a step is planned while the one before runs, so that an arrival misses it"), \
    FIELD_BOOL(Type, "long_prompts_overrun", rules.long_prompts_overrun, .fallback = "false",      \
        .help = "Whether a step's first prompt may pass the token budget, if it is not chunked"),  \
    FIELD_BOOL(Type, "ranks_share_budget", rules.ranks_share_budget, .fallback = "false",          \
        .help = "Whether the default token budget is divided among data-parallel ranks"),          \
    FIELD_INTEGER(Type, "rank_padding_tokens", rules.rank_padding_tokens, 0, 1e8,                  \
        .fallback = "512", .help = "The largest step with a prompt to which other ranks are padded"), \
    FIELD_INTEGER(Type, "speculative_max_num_seqs", rules.speculative_max_num_seqs, 1, 1e6,        \
        .unset_means = "max_num_seqs", .help = "The default under speculation"),                   \
    FIELD_NUMBER(Type, "admission_watermark", rules.admission_watermark, UNIT_FRACTION, 0, 0.9,    \
        .fallback = "0", .help = "The default of that setting"),                                   \
    FIELD_NUMBER(Type, "reply_reserve", rules.reply_reserve, UNIT_FRACTION, 0, 1, .fallback = "0", \
        .help = "The share of unfinished replies that admission keeps room for"),                  \
    FIELD_NUMBER(Type, "least_reply_reserve", rules.least_reply_reserve, UNIT_FRACTION, 0, 1,      \
        .unset_means = "it does not fall", .help = "What that share falls to under load"),         \
    FIELD_INTEGER(Type, "reply_reserve_steps", rules.reply_reserve_steps, 1, 1e9,                  \
        .fallback = "600", .help = "The decoding steps in which it falls that far"),               \
    FIELD_INTEGER(Type, "reply_reserve_tokens", rules.reply_reserve_tokens, 1, 1e8,                \
        .fallback = "1e8", .help = "The most tokens of one reply that the reserve counts")
// clang-format on
