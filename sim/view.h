// What policies and the live view may see of a running fleet: what stepping would show at that
// moment, and never the length of a reply.
#pragma once

#include "sim/config/pool_config.h"

typedef enum {
    PHASE_IDLE,
    PHASE_PREFILL, // the step holds prompt tokens
    PHASE_DECODE,
    PHASE_PARKED,
    PHASE_WAKING,
    PHASE_OUT_OF_SERVICE,
} Phase;

// Over all of a replica's ranks.
typedef struct {
    int32_t waiting, running, decoders;
    int64_t context;        // tokens, over the decoders
    int64_t prompt_backlog; // prompt tokens still to compute
    double oldest_wait_s;   // of a request that has no token yet; 0 if there is none
    double
        stall_s; // since the last token of the next in line to go on decoding; 0 if there is none
    double worst_ttft_s; // among first tokens since the policies were last asked
    // These count from time zero.
    int64_t prompt_tokens;
    int64_t decode_steps;
    double decoding_s; // spent in complete steps while any sequence was decoding
} ReplicaLoad;

typedef struct {
    Phase phase;
    double kv_fraction, clock_mhz;
    double gpu_w; // for its mean GPU, over the step in flight
    bool is_capped;
} ReplicaStatus;

const PoolConfig *pool_config(const Pool *pool);
// The replicas that routers choose among, and those in service: each counts from index 0.
int32_t pool_routable(const Pool *pool);
int32_t pool_in_service(const Pool *pool);
const Replica *pool_replica(const Pool *pool, int32_t index);
// Queued plus running requests.
int64_t pool_requests(const Pool *pool);
// Their integral over time, in request-seconds.
double pool_request_seconds(const Pool *pool, Ticks now);
int32_t pool_least_loaded(const Pool *pool);
// The lowest routable index with fewer than `requests`, or -1.
int32_t pool_first_below(const Pool *pool, int64_t requests);
// The requests that one replica may run at once, over all its ranks.
int64_t pool_max_num_seqs(const Pool *pool);
// A uniform index below `count`, which depends only on the seed, `key` and `draw`.
int32_t pool_draw(const Pool *pool, int64_t key, int32_t draw, int32_t count);
const GridRates *pool_grid(const Pool *pool);

const Pool *replica_pool(const Replica *replica);
int32_t replica_requests(const Replica *replica);
int32_t replica_running(const Replica *replica);
bool replica_is_awake(const Replica *replica);
// The lowest of the limits that anyone has set.
double replica_cap_w(const Replica *replica);
double replica_clock_limit_mhz(const Replica *replica);
double replica_kv_fraction(const Replica *replica, Ticks now);
// Of its mean GPU, since time zero.
double replica_gpu_j(const Replica *replica, Ticks now);
ReplicaLoad replica_load(const Replica *replica, Ticks now);
ReplicaStatus replica_status(const Replica *replica, Ticks now);

// The step's time that the model predicts at a clock, or at the lower one that a cap would force.
// The decoders are spread evenly over the ranks, and the prompt goes to one.
double replica_forecast_decode_s(const Replica *replica, int32_t decoders, int64_t context,
                                 int32_t clock);
double replica_forecast_prefill_s(const Replica *replica, int32_t prompt_tokens, int32_t clock);
