// A segment is the GPUs of one pool that stand in one row. Those at rest draw constant power and
// are summed in advance, so a meter pays only for the replicas that are busy.
#pragma once

#include "sim/replica/replica.h"

typedef struct Member Member;

// GPUs at rest have used at_zero + mw x time.
typedef struct {
    Energy at_zero;
    int64_t mw;
} RestingSum;

typedef struct {
    const PoolConfig *config;
    int64_t gpus;
    RestingSum resting;
    Member *busy;
} Segment;

// A replica in its place in the fleet.
struct Member {
    Replica replica; // first, so that a view of the replica leads here
    Pool *pool;
    int32_t id, index; // in the fleet and in the pool
    bool awaits_plan;
    bool is_starting;     // brought into service, and not yet awake
    uint32_t heeded_news; // those on which a policy is to be asked
    void *governor_state, *batcher_state;

    Segment *segment;
    bool is_busy;
    RestingSum resting; // its part of the segment's
    Member *previous_busy, *next_busy;
};

// After the replica's rest has begun, ended or changed.
void segment_recount(Member *member, Ticks now);
// Of all its GPUs since time zero, for any time from the last event up to the next.
Energy segment_energy(const Segment *segment, Ticks now);
