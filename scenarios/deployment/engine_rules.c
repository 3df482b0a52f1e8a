#include "scenarios/deployment/engine_rules.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TP "tensor_parallel_size"
#define DP "data_parallel_size"
#define EP "enable_expert_parallel"
#define BUDGET "max_num_batched_tokens"
#define METHOD "speculative_method"
#define DRAFT "speculative_model"

enum { VLLM_BLOCK_TOKENS = 16 };

// Under DP attention, SGLang's flags give these for all ranks together.
static const char *const shared_by_ranks[] = {TP, "max_num_seqs", BUDGET};

static void scale(Entries *settings, const char *name, int64_t times, int64_t over) {
    const int64_t count = entries_count(settings, name, 0);
    if (count)
        entries_set_count(settings, name, GREATER(count * times / over, 1), "");
}

static bool is_on(const Entries *settings, const char *name) {
    return text_equal(entries_value(settings, name), "true");
}

static bool read_sglang_ranks(Entries *settings, Error *error) {
    const int64_t ranks = entries_count(settings, DP, 1);
    if (ranks == 1)
        return true;
    const char *place = entries_find(settings, DP)->place;
    if (!is_on(settings, ATTENTION_DP)) { // they share nothing
        entries_set_count(settings, "replicas", entries_count(settings, "replicas", 1) * ranks,
                          place);
        entries_remove(settings, DP);
        return true;
    }
    if (entries_count(settings, TP, entries_find(settings, TP) ? ranks : 1) % ranks)
        return FAIL(error,
                    "%s: with DP attention, SGLang needs a tp-size that dp-size %" PRId64
                    " divides; mend the command",
                    place, ranks);
    for (size_t i = 0; i < COUNT_OF(shared_by_ranks); i++)
        scale(settings, shared_by_ranks[i], 1, ranks);
    return true;
}

static void read_trtllm_ranks(Entries *settings) {
    const Entry *tensor = entries_find(settings, TP);
    if (!tensor || !is_on(settings, ATTENTION_DP))
        return;
    entries_set(settings, DP, tensor->value, entries_find(settings, ATTENTION_DP)->place);
    entries_set_count(settings, TP, 1, "");
}

// vLLM tells the method from the draft's name, and SGLang's EAGLE without a head is MTP.
static void read_speculation(Dialect dialect, Entries *settings) {
    const Entry *draft = entries_find(settings, DRAFT), *method = entries_find(settings, METHOD);
    if (draft && !method) {
        const char *name = draft->value;
        entries_set(settings, METHOD,
                    name_matches("ngram ?ngram?", name) ? "ngram"
                    : text_mentions(name, "eagle")      ? "eagle"
                                                        : "draft",
                    draft->place);
    } else if (method && !draft && dialect == DIALECT_SGLANG &&
               text_equal(method->value, "eagle")) {
        entries_set(settings, METHOD, "mtp", method->place);
    }
    if (!text_equal(entries_value(settings, METHOD), "draft"))
        entries_remove(settings, DRAFT);
}

static void read_automatic_lengths(Dialect dialect, Entries *settings) {
    if (text_equal(entries_value(settings, BUDGET), "-1")) {
        if (dialect == DIALECT_SGLANG)
            entries_set(settings, "enable_chunked_prefill", "false",
                        entries_find(settings, BUDGET)->place);
        entries_remove(settings, BUDGET);
    }
    if (text_equal(entries_value(settings, "max_model_len"), "-1"))
        entries_remove(settings, "max_model_len");
}

bool settings_from_engine(Dialect dialect, Entries *settings, Error *error) {
    read_automatic_lengths(dialect, settings);
    read_speculation(dialect, settings);
    const int64_t expert_ranks = entries_count(settings, EP, 0);
    if (expert_ranks)
        entries_set(settings, EP, expert_ranks > 1 ? "true" : "false",
                    entries_find(settings, EP)->place);
    if (dialect == DIALECT_VLLM)
        scale(settings, "kv_cache_tokens", entries_count(settings, "block_size", VLLM_BLOCK_TOKENS),
              1);
    if (dialect == DIALECT_TRTLLM)
        read_trtllm_ranks(settings);
    const bool ok = dialect != DIALECT_SGLANG || read_sglang_ranks(settings, error);
    entries_remove(settings, ATTENTION_DP);
    return ok;
}

static void write_ranks(Dialect dialect, const Entries *pool, Entries *settings) {
    const int64_t ranks = entries_count(pool, DP, 1), tensor = entries_count(pool, TP, 1);
    if (is_on(settings, EP))
        entries_set_count(settings, EP, tensor * ranks, "");
    else
        entries_remove(settings, EP);
    if (ranks == 1)
        entries_remove(settings, DP);
    if (ranks == 1 || (dialect == DIALECT_TRTLLM && tensor > 1)) // it has no flag for that
        return;
    entries_set(settings, ATTENTION_DP, "true", "");
    entries_set_count(settings, TP, tensor, "");
    for (size_t i = 0; i < (dialect == DIALECT_SGLANG ? COUNT_OF(shared_by_ranks) : 1); i++)
        scale(settings, shared_by_ranks[i], ranks, 1);
    if (dialect == DIALECT_TRTLLM)
        entries_remove(settings, DP);
}

// An engine's flags take bare numbers.
static void drop_unit(Entries *settings, const char *name) {
    const char *value = entries_value(settings, name);
    char *number = text_format("%.*s", (int)strspn(value, "0123456789.e+-"), value);
    if (number[0])
        entries_set(settings, name, number, "");
    free(number);
}

void settings_to_engine(Dialect dialect, const Entries *pool, Entries *settings) {
    drop_unit(settings, "kv_offloading_size");
    if (dialect != DIALECT_VLLM) {
        write_ranks(dialect, pool, settings);
    } else if (entries_find(settings, "kv_cache_tokens")) {
        const int64_t block = entries_count(pool, "block_size", VLLM_BLOCK_TOKENS);
        entries_set_count(settings, "block_size", block, "");
        scale(settings, "kv_cache_tokens", 1, block);
    }
    if (dialect == DIALECT_SGLANG && entries_find(settings, "enable_chunked_prefill")) {
        if (!is_on(settings, "enable_chunked_prefill"))
            entries_set(settings, BUDGET, "-1", "");
        entries_remove(settings, "enable_chunked_prefill");
    }
}
