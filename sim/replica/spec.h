// What a replica is given: the settings that it runs by, and a logbook to write its counts in.
// The replicas of a pool share one of each.
#pragma once

#include "base/containers/histogram.h"
#include "sim/replica/pricing.h"

typedef struct {
    const PoolConfig *config;
    int32_t lane_count, rank_count;
    int64_t lane_gpus;
    bool leaps, plans_ahead;
    bool prefills_first, may_overrun; // the token budget, with a step's first prompt
    int64_t watermark_pages;
    double accepted_drafts; // expected in each step
    Ticks clock_delay, cap_delay, idle_timeout, queue_timeout;
    Parking parking;
    Pricing pricing;
    Step *round_parts; // room to lay out a round; NULL if a lane has one rank and one stage
} ReplicaSpec;

// What one rank's step may hold, or with a pipeline its round. They are given anew for each plan.
typedef struct {
    int64_t seats, tokens;
} BatchLimits;

// Steps that are complete, the first of them being `step`.
typedef struct {
    Step step;
    Leap leap;
    int64_t steps;
} StepRun;

typedef struct {
    int32_t share_count;
    Histogram **gaps; // between tokens, by Sequence.share; NULL until there is one
    int64_t peak_pages, wakes;
    int64_t loaded_tokens; // from host memory
    bool keeps_steps;
    StepRun *runs; // for the caller to empty
    size_t run_count, run_capacity;
} Logbook;

// Leaves idle_timeout to the caller.
void spec_init(ReplicaSpec *spec, const PoolConfig *config, bool may_leap);
void spec_free(ReplicaSpec *spec);
BatchLimits spec_batch_limits(const ReplicaSpec *spec, int64_t max_num_seqs);
// The pool's limits as a batcher narrows them, for ranks of which the fullest runs `running`.
BatchLimits spec_narrow_limits(const ReplicaSpec *spec, BatchLimits limits, const BatchWish *wish,
                               int32_t running);

Logbook logbook_new(int32_t share_count);
void logbook_free(Logbook *log);
Histogram *logbook_gaps(Logbook *log, int32_t share);
void logbook_forget_gaps(Logbook *log);
void logbook_add_steps(Logbook *log, const Step *step, const Leap *leap, int64_t steps);
