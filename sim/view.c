#include "sim/view.h"

#include "base/memory.h"
#include "base/random.h"
#include "sim/fleet/pool.h"
#include "sim/replica/chunk.h"

const PoolConfig *pool_config(const Pool *pool) {
    return pool->config;
}

int32_t pool_routable(const Pool *pool) {
    return pool->routable;
}

int32_t pool_in_service(const Pool *pool) {
    return pool->in_service;
}

const Replica *pool_replica(const Pool *pool, int32_t index) {
    return &pool->members[index].replica;
}

int64_t pool_requests(const Pool *pool) {
    return pool->requests;
}

double pool_request_seconds(const Pool *pool, Ticks now) {
    return (double)(pool->request_ticks_at_zero + (Int128)pool->requests * now) /
           (double)TICKS_PER_S;
}

int32_t pool_least_loaded(const Pool *pool) {
    return min_tree_least_slot(&pool->loads);
}

int32_t pool_first_below(const Pool *pool, int64_t requests) {
    return min_tree_first_below(&pool->loads, requests);
}

int64_t pool_max_num_seqs(const Pool *pool) {
    return pool_seats(pool);
}

int32_t pool_draw(const Pool *pool, int64_t key, int32_t draw, int32_t count) {
    RandomStream stream = pool->routing_stream;
    const gsl_rng *rng = random_for(&stream, random_mix((uint64_t)key) + (uint64_t)draw);
    return (int32_t)gsl_rng_uniform_int(rng, (unsigned long)count);
}

const GridRates *pool_grid(const Pool *pool) {
    return pool->grid;
}

const Pool *replica_pool(const Replica *replica) {
    return ((const Member *)replica)->pool;
}

int32_t replica_requests(const Replica *replica) {
    return replica->requests;
}

int32_t replica_running(const Replica *replica) {
    int32_t running = 0;
    for (int32_t i = 0; i < replica->spec->rank_count; i++)
        running += batch_size(&replica->ranks[i].batch);
    return running;
}

bool replica_is_awake(const Replica *replica) {
    return replica->readiness == REPLICA_READY;
}

double replica_cap_w(const Replica *replica) {
    return (double)replica->limit.cap_mw / 1e3;
}

double replica_clock_limit_mhz(const Replica *replica) {
    return replica->spec->pricing.mhz[replica->limit.clock];
}

double replica_kv_fraction(const Replica *replica, Ticks now) {
    const ReplicaSpec *spec = replica->spec;
    int64_t pages = 0;
    for (const Lane *lane = replica->lanes; lane; lane = lane->next)
        for (const Rank *rank = lane->ranks; rank < lane->ranks + spec->pricing.ranks; rank++)
            pages += batch_pages(&rank->batch, leap_steps_done(&lane->leap, now));
    return (double)pages / (double)(spec->config->kv.pages * spec->rank_count);
}

double replica_gpu_j(const Replica *replica, Ticks now) {
    return energy_to_j(replica_energy(replica, now));
}

static Ticks earlier_unanswered(Ticks arrival, const Sequence *sequence) {
    return sequence && !sequence->generated ? LESSER(arrival, sequence->request.arrival) : arrival;
}

// Those handed over or preempted wait here between two tokens.
static Ticks stalled_since(const Rank *rank, Ticks now) {
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        const Sequence *first = rank->resuming[priority].first;
        if (first && first->generated)
            now = LESSER(now, first->last_token);
    }
    return now;
}

static void add_rank_load(const Rank *rank, const Leap *leap, Ticks now, ReplicaLoad *load) {
    const Batch *batch = &rank->batch;
    const int64_t done = rank->step.decoders ? leap_steps_done(leap, now) : 0;
    load->prompt_backlog += rank->waiting_tokens;
    for (const Sequence *sequence = batch->prefilling.first; sequence; sequence = sequence->next)
        load->prompt_backlog += sequence_prompt_backlog(sequence);
    Ticks oldest = earlier_unanswered(now, batch->prefilling.first);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        oldest = earlier_unanswered(earlier_unanswered(oldest, rank->waiting[priority].first),
                                    rank->resuming[priority].first);
    const Ticks stall = now - stalled_since(rank, now);
    load->waiting += rank->requests - batch_size(batch);
    load->running += batch_size(batch);
    load->decoders += batch_decoders(batch);
    load->context += batch_context(batch, done);
    load->oldest_wait_s = GREATER(load->oldest_wait_s, ticks_to_s(now - oldest));
    load->stall_s = GREATER(load->stall_s, ticks_to_s(stall));
    load->worst_ttft_s = GREATER(load->worst_ttft_s, ticks_to_s(rank->worst_ttft));
    load->decode_steps += rank->decode_steps + done;
    load->decoding_s += ticks_to_s(rank->decoding_ticks + leap_ticks(leap, done));
}

ReplicaLoad replica_load(const Replica *replica, Ticks now) {
    ReplicaLoad load = {.prompt_tokens = replica->prompt_tokens};
    for (const Lane *lane = replica->lanes; lane; lane = lane->next)
        for (int32_t i = 0; i < replica->spec->pricing.ranks; i++)
            add_rank_load(&lane->ranks[i], &lane->leap, now, &load);
    return load;
}

static ReplicaStatus resting_status(const Replica *replica) {
    ReplicaStatus status = {.gpu_w = (double)replica_rest_mw(replica) / 1e3,
                            .clock_mhz = replica->spec->pricing.mhz[0]};
    if (replica->readiness == REPLICA_READY)
        status.clock_mhz = replica->spec->pricing.mhz[replica->limit.clock];
    else if (replica->readiness == REPLICA_WAKING)
        status.phase = PHASE_WAKING;
    else
        status.phase = replica->is_in_service ? PHASE_PARKED : PHASE_OUT_OF_SERVICE;
    return status;
}

static void add_lane_status(const Lane *lane, Ticks now, ReplicaStatus *status) {
    const Leap *leap = &lane->leap;
    const double share = 1.0 / lane->spec->lane_count;
    const int64_t done = leap_steps_done(leap, now),
                  step = LESSER(done, GREATER(leap->steps - 1, 0));
    const double active_j = energy_to_j(leap->first.active + leap->first.active_growth * step);
    const double step_s = ticks_to_s(leap->first.ticks + leap->first.ticks_growth * step);
    status->phase = leap->prompt_tokens ? PHASE_PREFILL : status->phase;
    status->clock_mhz += share * leap->clock_mhz;
    status->gpu_w += share * ((double)leap->idle_mw / 1e3 + active_j / step_s);
    status->is_capped |= leap->is_capped;
}

ReplicaStatus replica_status(const Replica *replica, Ticks now) {
    if (replica->is_resting)
        return resting_status(replica);
    const ReplicaSpec *spec = replica->spec;
    ReplicaStatus status = {.phase = PHASE_DECODE,
                            .kv_fraction = replica_kv_fraction(replica, now)};
    for (const Lane *lane = replica->lanes; lane; lane = lane->next) {
        if (!lane->is_resting) {
            add_lane_status(lane, now, &status);
            continue;
        }
        status.clock_mhz += (double)spec->pricing.mhz[replica->limit.clock] / spec->lane_count;
        status.gpu_w += (double)lane->rest.mw / 1e3 / spec->lane_count;
    }
    return status;
}

static double forecast_s(const Replica *replica, const Step *step, int32_t clock) {
    Limit limit = {replica->limit.cap_mw, LESSER(clock, replica->limits[LIMITER_POOL].clock)};
    Leap leap = {.steps = 1};
    pricing_choose(&replica->spec->pricing, step, limit, clock, &leap);
    return ticks_to_s(leap.first.ticks);
}

double replica_forecast_decode_s(const Replica *replica, int32_t decoders, int64_t context,
                                 int32_t clock) {
    const int32_t each = (decoders - 1) / replica->spec->rank_count + 1;
    Step step;
    pricing_decode_step(&replica->spec->pricing, each, context * each / decoders, &step);
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        step.edge_contexts[edge] =
            LESSER(step.context, each * replica->spec->config->kv.edges[edge]);
    return forecast_s(replica, &step, clock);
}

double replica_forecast_prefill_s(const Replica *replica, int32_t prompt_tokens, int32_t clock) {
    Step step = {0};
    step_add_chunk(&step, &replica->spec->pricing,
                   (Chunk){.tokens = prompt_tokens, .is_last = true});
    return forecast_s(replica, &step, clock);
}
