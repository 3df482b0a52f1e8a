// One copy of a model on its GPUs: its requests, its limits, and whether it is awake.
//
// With data parallelism it has several ranks, each with its own scheduler and cache. Those of a
// dense model step on their own, in a lane each. Those of a mixture share the experts, and a lane.
//
// A replica calls nobody above it. Its caller tells it what happens and when, and afterwards reads
// `news` to learn what came of it. Policies and views use sim/view.h instead.
#pragma once

#include "sim/replica/lane.h"

typedef enum { REPLICA_READY, REPLICA_PARKED, REPLICA_WAKING } Readiness;

// Who may hold down a replica's power or clock. The lowest of their limits applies.
typedef enum { LIMITER_POOL, LIMITER_GOVERNOR, LIMITER_ROW, LIMITER_HEAT, LIMITER_COUNT } Limiter;

#define NO_LIMIT ((Limit){.cap_mw = INT64_MAX, .clock = MOST_CLOCKS})

// Those that fall due together fire in this order.
typedef enum {
    TIMER_POWER,
    TIMER_WAKE,
    TIMER_TIMEOUT,
    TIMER_PARK,
    TIMER_GOVERNOR,
    TIMER_HOLD,
    TIMER_COUNT
} Timer;

typedef enum {
    NEWS_LEAP_END = 1 << 0,    // replica_leap_end has moved
    NEWS_TIMER = 1 << 1,       // replica_next_timer has moved
    NEWS_PLAN = 1 << 2,        // call replica_plan once this tick's other events are over
    NEWS_GOVERN = 1 << 3,      // ask the governor, and call replica_wish_power
    NEWS_REST = 1 << 4,        // a rest has begun, ended or changed its power
    NEWS_WOKE = 1 << 5,        // it is ready again
    NEWS_OUT_OF_TIME = 1 << 6, // a leap would pass the clock's range, and was not started
    NEWS_BATCH = 1 << 7,       // ask the batcher, and call replica_wish_batch
    NEWS_CHANGE = NEWS_GOVERN | NEWS_BATCH, // its batch or its queue has changed
} News;

struct Replica {
    const ReplicaSpec *spec;
    // These two are for the caller to read and clear.
    uint32_t news;
    SequenceList left; // complete, prefilled for a decode pool, or timed out before any step

    int32_t requests; // queued plus running
    Readiness readiness;
    bool is_in_service;
    bool is_resting; // in every lane
    bool has_batcher;
    Limit limit;
    Lane *lanes;
    Rank *ranks;

    Parking parking; // while parked or waking
    Limit limits[LIMITER_COUNT];
    Ticks due[TIMER_COUNT];
    Limit wished, under_way; // the governor's
    BatchWish batch_wish;    // its hold is TIMER_HOLD
    int64_t prompt_tokens;   // that have arrived
};

// At time zero, at rest. `limit` is LIMITER_POOL's.
void replica_init(Replica *replica, const ReplicaSpec *spec, Logbook *log, Limit limit,
                  bool is_in_service);
void replica_free(Replica *replica);

void replica_enqueue(Replica *replica, Sequence *sequence, Ticks now);
// Starts the next leap, or rests.
void replica_plan(Replica *replica, const BatchLimits *limits, Ticks now);
// At replica_leap_end, and at replica_next_timer. Each is TICKS_NEVER if there is none.
void replica_end_leap(Replica *replica, Ticks now);
void replica_run_timers(Replica *replica, Ticks now);
Ticks replica_leap_end(const Replica *replica);
Ticks replica_next_timer(const Replica *replica);

// Something has changed: ends the leap with the step in flight, so that the scheduler looks again.
void replica_interrupt(Replica *replica, Ticks now);
// Also books the steps that are complete, so that statistics stand as stepping would leave them.
void replica_catch_up(Replica *replica, Ticks now);
// Takes effect from the next step, or at once on an idle replica.
void replica_set_limit(Replica *replica, Limiter limiter, Limit limit, Ticks now);
void replica_wish_power(Replica *replica, PowerWish wish, Ticks now);
void replica_wish_batch(Replica *replica, BatchWish wish, Ticks now);
// Once the policies have seen the first tokens that have just come.
void replica_forget_ttft(Replica *replica);
// One that leaves service finishes its requests and unloads. One that enters it starts to wake.
void replica_set_service(Replica *replica, bool is_in_service, Ticks now);
// If it is idle, counts the spec's idle_timeout again from now.
void replica_restart_idling(Replica *replica, Ticks now);

// For each GPU of a replica at rest.
static inline int64_t replica_rest_mw(const Replica *replica) {
    return replica->lanes->rest.mw;
}

// Of its mean GPU, for any time from the last event up to the next.
Energy replica_energy(const Replica *replica, Ticks now);
// Of all its GPUs.
Energy replica_total_energy(const Replica *replica, Ticks now);
