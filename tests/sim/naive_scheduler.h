// A second opinion on sim/: one replica, written the slow and obvious way from engines' rules. It
// has a list of running requests, a list of waiting ones, a record for every KV block, and a loop
// that takes one step at a time and tries every clock. It shares only models/ with the simulator.
#pragma once

#include "base/ticks.h"
#include "models/deployment.h"

enum { NAIVE_MOST_REQUESTS = 64, NAIVE_MOST_BLOCKS = 2048, NAIVE_SPANS = 2 };

typedef struct {
    int32_t max_num_seqs, token_budget, max_model_len;
    int32_t blocks, block_size; // usable blocks, and the tokens in each
    bool chunks, caches_prefixes, needs_whole_prompt, by_priority;
    bool prefills_first; // prompts share no step with decoding
    bool drains_first;   // static batching: only an empty batch admits
    bool may_overrun;    // a step's first prompt may be longer than the budget
    bool plans_ahead;    // a step that follows another is planned when that one begins
    bool retracts_least_advanced;
    double watermark;
    // The share of what running requests may yet generate that admission keeps room for. It falls
    // by `reserve_decay` in each step that decodes, to `least_reserve`.
    double reserve, least_reserve, reserve_decay;
    int32_t reserve_tokens;   // the most that are counted of one reply
    int32_t max_queue_length; // -1 for no limit
    Ticks queue_timeout;      // 0 for none
    double cap_w;
} NaiveRules;

typedef enum {
    NAIVE_UNFINISHED,
    NAIVE_COMPLETED,
    NAIVE_TOO_LONG,
    NAIVE_QUEUE_FULL,
    NAIVE_TIMED_OUT
} NaiveFate;

typedef struct {
    // Given. Requests with the same id in a span share their tokens up to its end; 0 for no span.
    Ticks arrival;
    int32_t input, output, priority; // a lower priority is more urgent
    int32_t span_ids[NAIVE_SPANS], span_ends[NAIVE_SPANS];
    int32_t tie_rank; // of those that end in one step, the lowest frees its blocks first

    // Found.
    NaiveFate fate;
    Ticks first_scheduled, first_token, last_token; // -1 until they happen
    Ticks end;
    int32_t cached, preemptions;
    double active_j;
} NaiveRequest;

typedef struct {
    double gpu_j, prefill_j, busy_s, capped_s, mhz_s;
    double gaps, gaps_s, longest_gap_s; // between a request's tokens
    int64_t recomputed;
    int32_t peak_blocks;
} NaiveTotals;

// The requests are in order of arrival, from time 0.
NaiveTotals naive_serve(const Deployment *deployment, const NaiveRules *rules,
                        NaiveRequest *requests, int32_t count);
