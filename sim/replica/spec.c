#include "sim/replica/spec.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "sim/config/pool_engine.h"

#include <math.h>
#include <stdlib.h>

static Ticks ticks_or_zero(double seconds) {
    return isnan(seconds) ? 0 : ticks_from_s(seconds);
}

void spec_init(ReplicaSpec *spec, const PoolConfig *config, bool may_leap) {
    const bool is_prefill_first = config->batching == BATCHING_PREFILL_FIRST;
    const double delay_s = config->governor_delay_s;
    *spec = (ReplicaSpec){
        .config = config,
        // In a decode pool a newcomer brings its KV, and nobody need pause for it.
        .prefills_first = is_prefill_first && !config->only_decodes,
        .may_overrun = is_prefill_first || config->deployment.engine.rules.long_prompts_overrun,
        .leaps = may_leap && !config->drafts,
        // A pipeline takes in a new micro-batch several times in each round.
        .plans_ahead = config->deployment.engine.rules.plans_ahead &&
                       config->deployment.pipeline_parallel_size <= 1,
        .watermark_pages = (int64_t)(config->admission_watermark * (double)config->kv.pages),
        .accepted_drafts = pool_tokens_per_step(config) - 1,
        .clock_delay = ticks_from_s(isnan(delay_s) ? CLOCK_DELAY_S : delay_s),
        .cap_delay = ticks_from_s(isnan(delay_s) ? CAP_DELAY_S : delay_s),
        .queue_timeout = ticks_or_zero(config->queue_timeout_s),
    };
    if (config->idle_policy.policy->park)
        spec->parking = config->idle_policy.policy->park(config->idle_policy.settings, config);
    pricing_init(&spec->pricing, config);
    spec->rank_count = (int32_t)pool_ranks(config);
    spec->lane_count = spec->rank_count / spec->pricing.ranks;
    spec->lane_gpus = pool_replica_gpus(config) / spec->lane_count;
    const int32_t parts = spec->pricing.ranks * spec->pricing.stages;
    spec->round_parts = parts > 1 ? NEW(Step, (size_t)parts) : NULL;
}

void spec_free(ReplicaSpec *spec) {
    pricing_free(&spec->pricing);
    free(spec->round_parts);
}

BatchLimits spec_batch_limits(const ReplicaSpec *spec, int64_t max_num_seqs) {
    const PoolConfig *config = spec->config;
    const int64_t tokens = config->batching == BATCHING_STATIC
                               ? INT64_MAX
                               : config->max_num_batched_tokens * spec->pricing.stages;
    return (BatchLimits){LESSER(max_num_seqs, pool_most_seats(config)), tokens};
}

BatchLimits spec_narrow_limits(const ReplicaSpec *spec, BatchLimits limits, const BatchWish *wish,
                               int32_t running) {
    const PoolConfig *config = spec->config;
    if (wish->max_num_seqs)
        limits.seats = LESSER(limits.seats, wish->max_num_seqs);
    if (!wish->max_num_batched_tokens || config->batching == BATCHING_STATIC)
        return limits;
    // The scheduler relies on a budget that covers every running sequence, and any one prompt that
    // can be neither split nor let through alone.
    const int64_t each = spec->prefills_first ? 0 : 1 + config->drafts;
    const bool needs_whole_prompt =
        config->enable_chunked_prefill != TOGGLE_ON && !spec->may_overrun;
    const int64_t least = needs_whole_prompt ? config->max_model_len : each;
    const int64_t wished = GREATER(wish->max_num_batched_tokens * spec->pricing.stages, least);
    if (wished >= limits.tokens)
        return limits;
    return (BatchLimits){each ? LESSER(limits.seats, wished / each) : limits.seats,
                         GREATER(wished, running * each)};
}

Logbook logbook_new(int32_t share_count) {
    return (Logbook){.share_count = share_count, .gaps = NEW(Histogram *, (size_t)share_count)};
}

void logbook_free(Logbook *log) {
    logbook_forget_gaps(log);
    free(log->gaps);
    free(log->runs);
}

Histogram *logbook_gaps(Logbook *log, int32_t share) {
    if (!log->gaps[share])
        log->gaps[share] = NEW(Histogram, 1);
    return log->gaps[share];
}

void logbook_forget_gaps(Logbook *log) {
    for (int32_t share = 0; share < log->share_count; share++) {
        free(log->gaps[share]);
        log->gaps[share] = NULL;
    }
}

OUT_OF_LINE void logbook_add_steps(Logbook *log, const Step *step, const Leap *leap,
                                   int64_t steps) {
    if (log->run_count == log->run_capacity) {
        log->run_capacity = 2 * log->run_capacity + 1;
        log->runs = memory_resize(log->runs, log->run_capacity, sizeof *log->runs);
    }
    log->runs[log->run_count++] = (StepRun){*step, *leap, steps};
}
