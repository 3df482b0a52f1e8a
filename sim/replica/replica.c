#include "sim/replica/replica.h"

#include "base/memory.h"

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
    return lane_leap_end(&replica->lane);
}

static void rest(Replica *replica, Readiness readiness, Ticks now) {
    Rest rest = {.since = now, .is_parked = readiness == REPLICA_PARKED};
    if (readiness == REPLICA_READY)
        rest.mw = pricing_idle_mw(&replica->spec->pricing, replica->limit);
    else
        rest.mw =
            milliwatts_from_w(rest.is_parked ? replica->parking.parked_w : replica->parking.wake_w);
    if (readiness == REPLICA_WAKING)
        rest.waking_mw = rest.mw - milliwatts_from_w(replica->parking.parked_w);
    replica->readiness = readiness;
    replica->news |= NEWS_REST;
    lane_rest(&replica->lane, rest);
}

static void park(Replica *replica, Parking parking, Ticks now) {
    replica->parking = parking;
    if (parking.loses_cache)
        prefix_cache_trim(&replica->lane.rank.batch.cache, 0);
    rest(replica, REPLICA_PARKED, now);
    set_timer(replica, TIMER_PARK, TICKS_NEVER);
}

static void begin_waking(Replica *replica, Ticks now) {
    rest(replica, REPLICA_WAKING, now);
    set_timer(replica, TIMER_WAKE, now + ticks_from_s(replica->parking.wake_s));
    replica->lane.rank.log->wakes++;
}

static void become_idle(Replica *replica, Ticks now) {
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
    if (replica_is_resting(replica) && replica->readiness == REPLICA_READY && !replica->requests)
        become_idle(replica, now);
}

void replica_set_service(Replica *replica, bool is_in_service, Ticks now) {
    replica->is_in_service = is_in_service;
    if (is_in_service && replica->readiness == REPLICA_PARKED)
        begin_waking(replica, now);
    else if (!is_in_service && !replica->requests && replica->readiness != REPLICA_WAKING)
        become_idle(replica, now);
}

void replica_init(Replica *replica, const ReplicaSpec *spec, Logbook *log, Limit limit,
                  bool is_in_service) {
    *replica = (Replica){.spec = spec, .news = NEWS_GOVERN, .is_in_service = is_in_service};
    for (int timer = 0; timer < TIMER_COUNT; timer++)
        replica->due[timer] = TICKS_NEVER;
    for (int limiter = 0; limiter < LIMITER_COUNT; limiter++)
        replica->limits[limiter] = NO_LIMIT;
    replica->limit = replica->limits[LIMITER_POOL] = limit;
    replica->wished_clock = replica->clock_under_way = spec->pricing.clock_count - 1;
    lane_init(&replica->lane, spec, log);
    become_idle(replica, 0);
}

void replica_free(Replica *replica) {
    rank_free(&replica->lane.rank);
}

void replica_enqueue(Replica *replica, Sequence *sequence, Ticks now) {
    replica_interrupt(replica, now);
    scheduler_enqueue(&replica->lane.rank, sequence);
    replica->lane.rank.requests++;
    replica->requests++;
    replica->prompt_tokens += sequence->brings_kv ? 0 : sequence->request.input_tokens;
    replica->news |= NEWS_GOVERN;
    if (replica->readiness == REPLICA_PARKED)
        begin_waking(replica, now);
    else if (!replica->lane.leap.steps)
        replica->news |= NEWS_PLAN;
    set_timer(replica, TIMER_PARK, TICKS_NEVER);
    if (replica->spec->queue_timeout && replica->due[TIMER_TIMEOUT] == TICKS_NEVER)
        set_timer(replica, TIMER_TIMEOUT, now + replica->spec->queue_timeout);
}

static bool ends_in_range(const Leap *leap) {
    const double steps = (double)leap->steps;
    const double ticks =
        steps * ((double)leap->first.ticks + (double)leap->first.ticks_growth * (steps - 1) / 2);
    return ticks <= (double)(TICKS_LAST - leap->start);
}

void replica_plan(Replica *replica, const BatchLimits *limits, Ticks now) {
    Lane *lane = &replica->lane;
    if (replica->readiness != REPLICA_READY)
        return;
    const bool was_resting = lane->is_resting;
    if (!lane_plan(lane, limits, replica->limit, now)) {
        become_idle(replica, now);
        return;
    }
    replica->news |= NEWS_LEAP_END | (was_resting ? NEWS_REST : 0);
    if (!ends_in_range(&lane->leap)) {
        lane->leap.steps = 0;
        replica->news |= NEWS_OUT_OF_TIME;
    }
}

void replica_end_leap(Replica *replica, Ticks now) {
    const bool has_changed = lane_end_leap(&replica->lane, now, &replica->left);
    replica->requests = replica->lane.rank.requests;
    replica->news |= NEWS_LEAP_END | NEWS_PLAN | (has_changed ? NEWS_GOVERN : 0);
}

void replica_interrupt(Replica *replica, Ticks now) {
    if (replica->lane.leap.steps <= 1)
        return;
    lane_cut_short(&replica->lane, now);
    replica->news |= NEWS_LEAP_END;
    if (lane_leap_end(&replica->lane) == now)
        replica_end_leap(replica, now);
}

void replica_catch_up(Replica *replica, Ticks now) {
    replica_interrupt(replica, now);
    lane_catch_up(&replica->lane);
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
    if (replica_is_resting(replica) && replica->readiness == REPLICA_READY)
        rest(replica, REPLICA_READY, now);
}

static void apply_clock(Replica *replica, Ticks now) {
    replica_set_limit(replica, LIMITER_GOVERNOR, (Limit){INT64_MAX, replica->clock_under_way}, now);
}

// One clock change is under way at a time; the newest wish follows it.
static void pursue_wish(Replica *replica, Ticks now) {
    if (replica->due[TIMER_CLOCK] != TICKS_NEVER ||
        replica->wished_clock == replica->clock_under_way)
        return;
    replica->clock_under_way = replica->wished_clock;
    if (replica->spec->governor_delay)
        set_timer(replica, TIMER_CLOCK, now + replica->spec->governor_delay);
    else
        apply_clock(replica, now);
}

void replica_wish_clock(Replica *replica, ClockWish wish, Ticks now) {
    replica->lane.rank.worst_ttft = 0;
    replica->wished_clock = LESSER(GREATER(wish.clock, 0), replica->spec->pricing.clock_count - 1);
    set_timer(replica, TIMER_GOVERNOR, wish.revisit_at > now ? wish.revisit_at : TICKS_NEVER);
    pursue_wish(replica, now);
}

static void expire_waiting(Replica *replica, Ticks now) {
    Rank *rank = &replica->lane.rank;
    const Ticks timeout = replica->spec->queue_timeout;
    const Ticks earliest = rank_expire(rank, now - timeout, &replica->left);
    if (rank->requests < replica->requests)
        replica_interrupt(replica, now);
    replica->requests = rank->requests;
    set_timer(replica, TIMER_TIMEOUT, earliest == TICKS_NEVER ? earliest : earliest + timeout);
}

static bool take_timer(Replica *replica, Timer timer, Ticks now) {
    if (replica->due[timer] > now)
        return false;
    set_timer(replica, timer, TICKS_NEVER);
    return true;
}

void replica_run_timers(Replica *replica, Ticks now) {
    if (take_timer(replica, TIMER_CLOCK, now)) {
        apply_clock(replica, now);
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
}
