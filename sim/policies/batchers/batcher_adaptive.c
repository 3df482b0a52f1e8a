// Cuts the batch limits while tokens come too slowly, and raises them again while there is room or
// the queue is the worse trouble. The gains are our own.
#include "base/memory.h"
#include "sim/view.h"

#include <math.h>

typedef struct {
    double margin, period_s;
    int64_t least_tokens;
} Settings;

typedef struct {
    Ticks last_look;
    int64_t decode_steps; // at the last look
    double decoding_s;
    double seats, tokens; // 0 until the first call
} State;

static const Field fields[] = {
    FIELD_NUMBER(
        Settings, "batcher_adaptive_margin", margin, UNIT_FRACTION, 0, 0.9, .fallback = "0.1",
        .help = "The limits fall when the gap between tokens is within this share of slo_tpot"),
    FIELD_NUMBER(Settings, "batcher_adaptive_period", period_s, UNIT_SECONDS, 0.01, 3600,
                 .fallback = "250ms", .help = "The least time over which the gap is measured"),
    FIELD_INTEGER(
        Settings, "batcher_adaptive_min_tokens", least_tokens, 1, 1e8, .fallback = "1024",
        .help =
            "The lowest that max_num_batched_tokens is cut to; small steps waste time and energy"),
    {0},
};

// Tokens are cut first, which only spreads a prompt over more steps. Seats follow once that is
// spent. Either makes requests wait, so both are given back when one has used half of its TTFT
// limit.
static void adjust(const Settings *settings, State *state, const PoolConfig *pool,
                   const ReplicaLoad *load) {
    const double deepest_cut = 2, growth = 1.25, most_wait_share = 0.5;
    const double gap_s =
        (load->decoding_s - state->decoding_s) / (double)(load->decode_steps - state->decode_steps);
    const double aim_s = pool->slo.tpot_s * (1 - settings->margin) * pool_tokens_per_step(pool);
    const double excess = LESSER(gap_s / aim_s, deepest_cut),
                 least = (double)settings->least_tokens;
    if (load->oldest_wait_s > most_wait_share * pool->slo.ttft_s || excess <= 1) {
        state->seats = state->seats * growth + 1;
        state->tokens *= growth;
    } else if (state->tokens > least) {
        state->tokens = GREATER(state->tokens / (2 * excess), least);
    } else {
        const double running = ceil(load->running / (double)pool_ranks(pool));
        state->seats = GREATER(LESSER(state->seats, running), 1);
    }
}

static BatchWish batch(const void *given, void *kept, const Replica *replica, Ticks now) {
    const Settings *settings = given;
    State *state = kept;
    const Pool *pool = replica_pool(replica);
    const PoolConfig *config = pool_config(pool);
    if (state->seats == 0)
        state->seats = state->tokens = INFINITY;
    if (now - state->last_look >= ticks_from_s(settings->period_s)) {
        const ReplicaLoad load = replica_load(replica, now);
        if (load.decode_steps > state->decode_steps) {
            adjust(settings, state, config, &load);
            *state = (State){now, load.decode_steps, load.decoding_s, state->seats, state->tokens};
        }
    }
    const int64_t most_seats = pool_max_num_seqs(pool) / pool_ranks(config);
    state->seats = LESSER(state->seats, (double)most_seats);
    state->tokens = LESSER(state->tokens, (double)GREATER(config->max_num_batched_tokens, 1));
    return (BatchWish){.max_num_seqs = (int64_t)state->seats,
                       .max_num_batched_tokens = (int64_t)state->tokens};
}

static bool check(const void *settings, const PoolConfig *pool, Notes *notes, Error *error) {
    (void)settings;
    if (pool->decode_index >= 0)
        notes_add(notes, "batcher = adaptive has no effect here: this pool decodes nothing.");
    return !isnan(pool->slo.tpot_s) ||
           FAIL(error, "there is no limit to aim at; give the workload slo_tpot");
}

const Policy batcher_adaptive = {
    .kind = POLICY_BATCHER,
    .name = "adaptive",
    .help = "Cuts the sequence and token limits as the gap between tokens nears slo_tpot, and "
            "raises them while there is room or a request has waited half of slo_ttft",
    .fields = fields,
    .state_size = sizeof(State),
    .check = check,
    .batch = batch,
};
