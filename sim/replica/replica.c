#include "sim/replica/replica.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <stdlib.h>

// vLLM's balancer counts a waiting request as this many running ones.
enum { WAITING_WEIGHT = 4 };

static void set_timer(Replica *replica, Timer timer, Ticks due) {
    if (replica->due[timer] == due)
        return;
    replica->due[timer] = due;
    replica->news |= NEWS_TIMER;
}

Ticks replica_next_timer(const Replica *replica) {
    Ticks next = TICKS_NEVER;
    for (int timer = 0; timer < TIMER_COUNT; timer++)
        next = LESSER(next, replica->due[timer]);
    return next;
}

Ticks replica_leap_end(const Replica *replica) {
    Ticks end = replica->lanes->leap_end;
    for (const Lane *lane = replica->lanes->next; lane; lane = lane->next)
        end = LESSER(end, lane->leap_end);
    return end;
}

static Energy lanes_energy(const Replica *replica, Ticks now) {
    Energy sum = 0;
    for (const Lane *lane = replica->lanes; lane; lane = lane->next)
        sum += lane_energy(lane, now);
    return sum;
}

Energy replica_energy(const Replica *replica, Ticks now) {
    const Energy sum = lanes_energy(replica, now);
    return replica->lanes->next ? sum / replica->spec->lane_count : sum;
}

Energy replica_total_energy(const Replica *replica, Ticks now) {
    return lanes_energy(replica, now) * replica->spec->lane_gpus;
}

static Rest idling(const Replica *replica, Ticks now) {
    return (Rest){.since = now, .mw = pricing_idle_mw(&replica->spec->pricing, replica->limit)};
}

static void rest(Replica *replica, Readiness readiness, Ticks now) {
    Rest rest = idling(replica, now);
    const int64_t parked_mw = milliwatts_from_w(replica->parking.parked_w);
    const int64_t wake_mw = milliwatts_from_w(replica->parking.wake_w);
    if (readiness == REPLICA_PARKED)
        rest = (Rest){.since = now, .mw = parked_mw, .is_parked = true};
    else if (readiness == REPLICA_WAKING)
        rest = (Rest){.since = now, .mw = wake_mw, .waking_mw = wake_mw - parked_mw};
    replica->readiness = readiness;
    replica->is_resting = true;
    replica->news |= NEWS_REST;
    for (Lane *lane = replica->lanes; lane; lane = lane->next)
        lane_rest(lane, rest);
}

static void park(Replica *replica, Parking parking, Ticks now) {
    replica->parking = parking;
    for (int32_t i = 0; parking.loses_cache && i < replica->spec->rank_count; i++)
        rank_forget_prefixes(&replica->ranks[i]);
    rest(replica, REPLICA_PARKED, now);
    set_timer(replica, TIMER_PARK, TICKS_NEVER);
}

static void begin_waking(Replica *replica, Ticks now) {
    rest(replica, REPLICA_WAKING, now);
    set_timer(replica, TIMER_WAKE, now + ticks_from_s(replica->parking.wake_s));
    replica->ranks->log->wakes++;
}

OUT_OF_LINE static void become_idle(Replica *replica, Ticks now) {
    const ReplicaSpec *spec = replica->spec;
    if (!replica->is_in_service) {
        park(replica, pool_unloaded(spec->config), now);
        return;
    }
    rest(replica, REPLICA_READY, now);
    if (spec->config->idle_policy.policy->park)
        set_timer(replica, TIMER_PARK, now + spec->idle_timeout);
}

void replica_restart_idling(Replica *replica, Ticks now) {
    if (replica->is_resting && replica->readiness == REPLICA_READY && !replica->requests)
        become_idle(replica, now);
}

void replica_set_service(Replica *replica, bool is_in_service, Ticks now) {
    replica->is_in_service = is_in_service;
    if (is_in_service && replica->readiness == REPLICA_PARKED)
        begin_waking(replica, now);
    if (is_in_service || replica->requests || replica->readiness == REPLICA_WAKING)
        return;
    replica_interrupt(replica, now); // it may be in its dummy steps
    if (replica_leap_end(replica) == TICKS_NEVER)
        become_idle(replica, now);
}

void replica_init(Replica *replica, const ReplicaSpec *spec, Logbook *log, Limit limit,
                  bool is_in_service) {
    *replica = (Replica){.spec = spec, .news = NEWS_CHANGE, .is_in_service = is_in_service};
    for (int timer = 0; timer < TIMER_COUNT; timer++)
        replica->due[timer] = TICKS_NEVER;
    for (int limiter = 0; limiter < LIMITER_COUNT; limiter++)
        replica->limits[limiter] = NO_LIMIT;
    replica->limit = replica->limits[LIMITER_POOL] = limit;
    replica->wished = replica->under_way = (Limit){INT64_MAX, spec->pricing.clock_count - 1};
    replica->ranks = NEW(Rank, (size_t)spec->rank_count);
    replica->lanes = NEW(Lane, (size_t)spec->lane_count);
    for (int32_t i = 0; i < spec->rank_count; i++)
        rank_init(&replica->ranks[i], spec, log);
    for (int32_t i = 0; i < spec->lane_count; i++)
        lane_init(&replica->lanes[i], &replica->ranks[i],
                  i + 1 < spec->lane_count ? &replica->lanes[i + 1] : NULL);
    become_idle(replica, 0);
}

void replica_free(Replica *replica) {
    for (int32_t i = 0; i < replica->spec->rank_count; i++)
        rank_free(&replica->ranks[i]);
    free(replica->ranks);
    free(replica->lanes);
}

static void end_lane_leap(Replica *replica, Lane *lane, Ticks now) {
    const bool has_changed = lane_end_leap(lane, now, &replica->left, &replica->requests);
    replica->news |= NEWS_LEAP_END | NEWS_PLAN | (has_changed ? NEWS_CHANGE : 0);
}

void replica_end_leap(Replica *replica, Ticks now) {
    for (Lane *lane = replica->lanes; lane; lane = lane->next)
        if (lane->leap_end == now)
            end_lane_leap(replica, lane, now);
}

static void interrupt_lane(Replica *replica, Lane *lane, int64_t more_steps, Ticks now) {
    if (lane->leap.steps <= 1)
        return;
    lane_cut_short(lane, more_steps, now);
    replica->news |= NEWS_LEAP_END;
    if (lane->leap_end == now)
        end_lane_leap(replica, lane, now);
}

void replica_interrupt(Replica *replica, Ticks now) {
    for (Lane *lane = replica->lanes; lane; lane = lane->next)
        interrupt_lane(replica, lane, 0, now);
}

static int32_t rank_load(const Rank *rank) {
    const int32_t running = batch_size(&rank->batch);
    return WAITING_WEIGHT * (rank->requests - running) + running;
}

static int32_t least_loaded_rank(const Replica *replica) {
    int32_t best = 0;
    for (int32_t i = 1; i < replica->spec->rank_count; i++)
        best = rank_load(&replica->ranks[i]) < rank_load(&replica->ranks[best]) ? i : best;
    return best;
}

void replica_enqueue(Replica *replica, Sequence *sequence, Ticks now) {
    const int32_t index = least_loaded_rank(replica);
    Lane *lane = &replica->lanes[replica->lanes->next ? index : 0];
    interrupt_lane(replica, lane, scheduler_is_ahead(&replica->ranks[index]), now);
    scheduler_enqueue(&replica->ranks[index], sequence, now);
    replica->ranks[index].requests++;
    replica->requests++;
    replica->prompt_tokens += sequence->brings_kv ? 0 : sequence->request.input_tokens;
    replica->news |= NEWS_CHANGE;
    if (replica->readiness == REPLICA_PARKED)
        begin_waking(replica, now);
    else if (!lane->leap.steps)
        replica->news |= NEWS_PLAN;
    set_timer(replica, TIMER_PARK, TICKS_NEVER);
    if (replica->spec->queue_timeout && replica->due[TIMER_TIMEOUT] == TICKS_NEVER)
        set_timer(replica, TIMER_TIMEOUT, now + replica->spec->queue_timeout);
}

OUT_OF_LINE static bool plan_for_batcher(const Replica *replica, Lane *lane,
                                         const BatchLimits *limits, Ticks now) {
    int32_t running = 0;
    for (int32_t i = 0; i < replica->spec->pricing.ranks; i++)
        running = GREATER(running, batch_size(&lane->ranks[i].batch));
    BatchLimits own = spec_narrow_limits(replica->spec, *limits, &replica->batch_wish, running);
    if (replica->due[TIMER_HOLD] != TICKS_NEVER)
        own.seats = 0;
    return lane_plan(lane, &own, replica->limit, now);
}

// Gives whether the lane has a leap in flight afterwards.
static bool plan_lane(Replica *replica, Lane *lane, const BatchLimits *limits, Ticks now) {
    if (lane->leap.steps)
        return true;
    if (!(replica->has_batcher ? plan_for_batcher(replica, lane, limits, now)
                               : lane_plan(lane, limits, replica->limit, now))) {
        if (!lane->is_resting)
            lane_rest(lane, idling(replica, now));
        return false;
    }
    replica->news |= NEWS_LEAP_END | (replica->is_resting ? NEWS_REST : 0) |
                     (lane->leap_end == TICKS_NEVER ? NEWS_OUT_OF_TIME : 0);
    replica->is_resting = false;
    return true;
}

void replica_plan(Replica *replica, const BatchLimits *limits, Ticks now) {
    if (replica->readiness != REPLICA_READY)
        return;
    bool is_busy = false;
    for (Lane *lane = replica->lanes; lane; lane = lane->next)
        is_busy |= plan_lane(replica, lane, limits, now);
    if (!is_busy && replica->requests) // they are held
        rest(replica, REPLICA_READY, now);
    else if (!is_busy)
        become_idle(replica, now);
}

void replica_catch_up(Replica *replica, Ticks now) {
    replica_interrupt(replica, now);
    for (Lane *lane = replica->lanes; lane; lane = lane->next)
        lane_catch_up(lane);
}

void replica_set_limit(Replica *replica, Limiter limiter, Limit limit, Ticks now) {
    replica->limits[limiter] = limit;
    for (int other = 0; other < LIMITER_COUNT; other++) {
        limit.cap_mw = LESSER(limit.cap_mw, replica->limits[other].cap_mw);
        limit.clock = LESSER(limit.clock, replica->limits[other].clock);
    }
    if (limit.cap_mw == replica->limit.cap_mw && limit.clock == replica->limit.clock)
        return;
    replica->limit = limit;
    replica_interrupt(replica, now);
    if (replica->readiness != REPLICA_READY)
        return;
    replica->news |= replica->is_resting ? NEWS_REST : 0;
    for (Lane *lane = replica->lanes; lane; lane = lane->next)
        if (lane->is_resting)
            lane_rest(lane, idling(replica, now));
}

// One change is under way at a time; the newest wish follows it.
static void pursue_wish(Replica *replica, Ticks now) {
    const bool moves_cap = replica->wished.cap_mw != replica->under_way.cap_mw;
    if (replica->due[TIMER_POWER] != TICKS_NEVER ||
        (!moves_cap && replica->wished.clock == replica->under_way.clock))
        return;
    const Ticks delay = moves_cap ? replica->spec->cap_delay : replica->spec->clock_delay;
    replica->under_way = replica->wished;
    if (delay)
        set_timer(replica, TIMER_POWER, now + delay);
    else
        replica_set_limit(replica, LIMITER_GOVERNOR, replica->under_way, now);
}

void replica_wish_power(Replica *replica, PowerWish wish, Ticks now) {
    replica->wished =
        (Limit){wish.cap_w > 0 ? milliwatts_from_w(wish.cap_w) : INT64_MAX,
                LESSER(GREATER(wish.clock, 0), replica->spec->pricing.clock_count - 1)};
    set_timer(replica, TIMER_GOVERNOR, wish.revisit_at > now ? wish.revisit_at : TICKS_NEVER);
    pursue_wish(replica, now);
}

static void plan_again(Replica *replica, Ticks now) {
    replica_interrupt(replica, now);
    replica->news |= NEWS_PLAN;
}

void replica_wish_batch(Replica *replica, BatchWish wish, Ticks now) {
    const Ticks hold = wish.hold_s > 0 && replica->requests ? ticks_from_s(wish.hold_s) : 0;
    if ((hold > 0) != (replica->due[TIMER_HOLD] != TICKS_NEVER) ||
        wish.max_num_seqs != replica->batch_wish.max_num_seqs ||
        wish.max_num_batched_tokens != replica->batch_wish.max_num_batched_tokens)
        plan_again(replica, now);
    replica->has_batcher = true;
    replica->batch_wish = wish;
    set_timer(replica, TIMER_HOLD, hold ? now + hold : TICKS_NEVER);
}

void replica_forget_ttft(Replica *replica) {
    for (int32_t i = 0; i < replica->spec->rank_count; i++)
        replica->ranks[i].worst_ttft = 0;
}

static void expire_waiting(Replica *replica, Ticks now) {
    const Ticks timeout = replica->spec->queue_timeout;
    const int32_t before = replica->requests;
    Ticks earliest = TICKS_NEVER;
    for (Rank *rank = replica->ranks; rank < replica->ranks + replica->spec->rank_count; rank++) {
        replica->requests -= rank->requests;
        const Ticks arrival = rank_expire(rank, now - timeout, &replica->left);
        replica->requests += rank->requests;
        earliest = LESSER(earliest, arrival);
    }
    if (replica->requests < before) {
        replica_interrupt(replica, now);
        replica->news |= NEWS_BATCH;
    }
    set_timer(replica, TIMER_TIMEOUT, earliest == TICKS_NEVER ? earliest : earliest + timeout);
}

static bool take_timer(Replica *replica, Timer timer, Ticks now) {
    if (replica->due[timer] > now)
        return false;
    set_timer(replica, timer, TICKS_NEVER);
    return true;
}

void replica_run_timers(Replica *replica, Ticks now) {
    if (take_timer(replica, TIMER_POWER, now)) {
        replica_set_limit(replica, LIMITER_GOVERNOR, replica->under_way, now);
        pursue_wish(replica, now);
    }
    if (take_timer(replica, TIMER_WAKE, now)) {
        rest(replica, REPLICA_READY, now);
        replica->news |= NEWS_WOKE | NEWS_PLAN;
    }
    if (take_timer(replica, TIMER_TIMEOUT, now))
        expire_waiting(replica, now);
    if (take_timer(replica, TIMER_PARK, now))
        park(replica, replica->spec->parking, now);
    if (take_timer(replica, TIMER_GOVERNOR, now))
        replica->news |= NEWS_GOVERN;
    if (take_timer(replica, TIMER_HOLD, now))
        plan_again(replica, now);
}
