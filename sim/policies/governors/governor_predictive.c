// After throttLL'eM (arXiv 2408.05235) and DualScale (arXiv 2602.18755), but it predicts no reply's
// length. It asks the step model how the present batch would fare beside the prompts that the
// recent rate of arrivals makes likely.
#include "base/memory.h"
#include "sim/policies/governing.h"

#include <math.h>

typedef struct {
    double margin, sigmas, memory_s;
} Settings;

typedef struct {
    Ticks last_look;
    int64_t prompt_tokens, prompts; // seen so far
    double recent_prompts;          // fading over `memory_s`
    double mean_tokens, mean_square_tokens;
    int32_t clock;
} State;

typedef struct {
    const Replica *replica;
    ReplicaLoad load;
    double ttft_s, step_gap_s; // the limits, less the margin
    int32_t typical_prompt;
    double long_prompt;
    double tokens_per_s, burst_tokens_per_s; // of prompts: on average, and in a bad stretch
} Outlook;

static const Field fields[] = {
    FIELD_NUMBER(Settings, "governor_predictive_margin", margin, UNIT_FRACTION, 0, 0.9,
                 .fallback = "0.05",
                 .help = "The share of each latency limit to keep as a safety margin"),
    FIELD_NUMBER(
        Settings, "governor_predictive_sigmas", sigmas, UNIT_NONE, 0, 10, .fallback = "2.5",
        .help = "How long a prompt, and how dense a burst, to allow for, in standard deviations"),
    FIELD_NUMBER(Settings, "governor_predictive_memory", memory_s, UNIT_SECONDS, 0.1, 3600,
                 .fallback = "10s",
                 .help = "The time over which the rate of arrivals is estimated"),
    {0},
};

static void learn(const Settings *settings, State *state, const ReplicaLoad *load, Ticks now) {
    const double remembered_prompts = 64;
    state->recent_prompts /= 1 + ticks_to_s(now - state->last_look) / settings->memory_s;
    state->last_look = now;
    const double tokens = (double)(load->prompt_tokens - state->prompt_tokens);
    state->prompt_tokens = load->prompt_tokens;
    if (tokens == 0)
        return;
    state->prompts++;
    state->recent_prompts++;
    const double weight = 1 / LESSER((double)state->prompts, remembered_prompts);
    state->mean_tokens += weight * (tokens - state->mean_tokens);
    state->mean_square_tokens += weight * (tokens * tokens - state->mean_square_tokens);
}

static Outlook look_ahead(const Settings *settings, const State *state, const Replica *replica,
                          const ReplicaLoad *load, Ticks now) {
    const PoolConfig *pool = pool_config(replica_pool(replica));
    const double seen_s =
        settings->memory_s * (ticks_to_s(now) + 1) / (ticks_to_s(now) + 1 + settings->memory_s);
    // A prompt holds up only the ranks that step with its own.
    const int64_t lanes = pool_ranks(pool) / pool_lockstep_ranks(pool);
    const double rate =
        state->recent_prompts / (double)lanes / GREATER(seen_s, LESSER(1, settings->memory_s));
    const double variance = state->mean_square_tokens - state->mean_tokens * state->mean_tokens;
    const double burst_variance =
        rate * state->mean_square_tokens / (SHORT_REPLY_TOKENS * pool->slo.tpot_s);
    return (Outlook){
        .replica = replica,
        .load = *load,
        .ttft_s = pool->only_decodes ? NAN : pool->slo.ttft_s * (1 - settings->margin),
        .step_gap_s = pool->decode_index >= 0
                          ? NAN
                          : pool->slo.tpot_s * (1 - settings->margin) * pool_tokens_per_step(pool),
        .typical_prompt = (int32_t)GREATER(state->mean_tokens, 1),
        .long_prompt = state->mean_tokens + settings->sigmas * sqrt(GREATER(variance, 0)),
        .tokens_per_s = rate * state->mean_tokens,
        .burst_tokens_per_s = rate * state->mean_tokens + settings->sigmas * sqrt(burst_variance),
    };
}

// A limit that is NaN is never passed.
static bool meets_slo(const void *context, int32_t clock) {
    const Outlook *outlook = context;
    const ReplicaLoad *load = &outlook->load;
    const double token_s =
        replica_forecast_prefill_s(outlook->replica, outlook->typical_prompt, clock) /
        outlook->typical_prompt;
    const double decode_s = replica_forecast_decode_s(
        outlook->replica, load->decoders + 1, load->context + outlook->typical_prompt, clock);
    const double spare_share = 1 - outlook->tokens_per_s * token_s;
    const double backlog_s = load->oldest_wait_s + (double)load->prompt_backlog * token_s;
    const double newcomer_s = outlook->long_prompt * token_s / spare_share;
    if (spare_share <= 0 || GREATER(backlog_s, newcomer_s) + 2 * decode_s > outlook->ttft_s)
        return false;
    return !(decode_s > outlook->step_gap_s * (1 - outlook->burst_tokens_per_s * token_s));
}

// The requests of the present lengths that could run at once.
static double seats(const Replica *replica, const ReplicaLoad *load) {
    const Pool *pool = replica_pool(replica);
    const PoolConfig *config = pool_config(pool);
    if (config->batching == BATCHING_STATIC)
        return 1; // nobody joins a batch that has started
    const int64_t length = load->decoders ? load->context / load->decoders : 1;
    return LESSER((double)pool_max_num_seqs(pool), (double)(config->kv.pages * pool_ranks(config)) /
                                                       (double)kv_pages_for(&config->kv, length));
}

// A slower clock keeps more requests in flight, and one that finds no seat waits for a whole reply.
// Their number varies as a Poisson count does, except in a closed loop, where it is fixed.
static bool may_run_out_of_seats(const Settings *settings, const Replica *replica,
                                 const ReplicaLoad *load) {
    const double requests = replica_requests(replica);
    return !pool_config(replica_pool(replica))->serves_closed_loop &&
           requests + settings->sigmas * sqrt(requests) >= seats(replica, load);
}

static PowerWish govern(const void *given, void *kept, const Replica *replica, Ticks now) {
    const Settings *settings = given;
    State *state = kept;
    const PoolConfig *pool = pool_config(replica_pool(replica));
    const ReplicaLoad load = replica_load(replica, now);
    learn(settings, state, &load, now);
    // It has seen nothing yet, so it takes the fastest clock that costs little to idle at.
    if (!state->prompts && !replica_requests(replica))
        return (PowerWish){
            .clock = gpu_nearest_clock(&pool->deployment.gpu, pool->deployment.gpu.knee_mhz)};
    const Outlook outlook = look_ahead(settings, state, replica, &load, now);
    state->clock = may_run_out_of_seats(settings, replica, &load)
                       ? governing_top(pool)
                       : governing_lowest(meets_slo, &outlook, governing_floor(pool),
                                          governing_top(pool), state->clock);
    const bool may_change = replica_requests(replica) || state->recent_prompts > 0.1;
    return (PowerWish){.clock = state->clock,
                       .revisit_at = may_change ? now + ticks_from_s(settings->memory_s / 2) : 0};
}

const Policy governor_predictive = {
    .kind = POLICY_GOVERNOR,
    .name = "predictive",
    .help = "Predicts which clocks will meet the SLO, and takes the one that uses least energy. It "
            "follows throttLL'eM and DualScale",
    .fields = fields,
    .state_size = sizeof(State),
    .check = governing_check_slo,
    .govern = govern,
};
