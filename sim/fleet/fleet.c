#include "sim/fleet/fleet.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "sim/fleet/consult.h"
#include "sim/policies/script/script.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CACHED_REPLICAS = 256 }; // at about 2 kB each

void fleet_init(Fleet *fleet, const SimConfig *config) {
    const size_t count = (size_t)config_replicas(config);
    *fleet = (Fleet){.config = config,
                     .grid = {NAN, NAN, TICKS_NEVER},
                     .pools = NEW(Pool, config->pool_count),
                     .members = NEW(Member, count),
                     .leap_ends = min_tree_new(count),
                     .timers = min_tree_new(count),
                     .to_plan = NEW(Member *, count)};
    for (size_t i = 0; i < config->pool_count; i++) {
        pool_init(&fleet->pools[i], config, (int32_t)i, &fleet->members[fleet->replica_count],
                  fleet->replica_count);
        fleet->pools[i].grid = &fleet->grid;
        fleet->replica_count += (int32_t)config->pools[i].max_replicas;
    }
}

void fleet_free(Fleet *fleet) {
    for (size_t i = 0; i < fleet->config->pool_count; i++) {
        script_free(fleet->pools[i].script);
        pool_free(&fleet->pools[i]);
    }
    min_tree_free(&fleet->leap_ends);
    min_tree_free(&fleet->timers);
    heap_free(&fleet->transfers);
    free(fleet->pools);
    free(fleet->members);
    free(fleet->to_plan);
}

void fleet_fail_out_of_time(Fleet *fleet) {
    fleet->has_failed = !FAIL(&fleet->error,
                              "the run passes the clock's range of %d days; offer less work, or "
                              "give the fleet more capacity",
                              LONGEST_RUN_S / 86400);
}

static void end_request(Fleet *fleet, Sequence *sequence, Fate fate) {
    sequence->fate = (uint8_t)fate;
    list_append(&fleet->ended, sequence);
}

OUT_OF_LINE static void transfer(Fleet *fleet, const PoolConfig *from, Sequence *sequence) {
    const double bytes = (double)kv_pages_for(&from->kv, sequence->computed) * from->kv.page_bytes;
    double sending_s = bytes / from->kv_transfer_bytes_per_s;
    if (from->kv_transfer_overlap == TOGGLE_ON)
        sending_s = GREATER(sending_s - ticks_to_s(fleet->now - sequence->first_scheduled), 0);
    sequence->brings_kv = true;
    sequence->pool = (int16_t)from->decode_index;
    const Ticks end = fleet->now + ticks_from_s(from->kv_transfer_latency_s + sending_s);
    heap_push(&fleet->transfers, end, sequence);
    fleet->next_arrival = LESSER(fleet->next_arrival, end);
}

static void pass_on_requests(Fleet *fleet, Member *member) {
    int32_t count = 0;
    for (Sequence *sequence = member->replica.left.first, *next = NULL; sequence; sequence = next) {
        next = sequence->next;
        count++;
        if (sequence->generated == sequence->request.output_tokens)
            end_request(fleet, sequence, FATE_COMPLETED);
        else if (sequence->first_scheduled == NOT_YET)
            end_request(fleet, sequence, FATE_TIMED_OUT);
        else
            transfer(fleet, member->pool->config, sequence);
    }
    member->replica.left = (SequenceList){0};
    pool_count_requests(member, -count, fleet->now);
}

OUT_OF_LINE static void follow_rare_news(Fleet *fleet, Member *member, uint32_t news) {
    if (news & NEWS_TIMER)
        min_tree_set(&fleet->timers, member->id, replica_next_timer(&member->replica));
    if (news & NEWS_REST)
        segment_recount(member, fleet->now);
    if (news & NEWS_WOKE) {
        member->is_starting = false;
        pool_update_routable(member->pool);
    }
    if (news & NEWS_OUT_OF_TIME)
        fleet_fail_out_of_time(fleet);
}

static void follow_news(Fleet *fleet, Member *member) {
    Replica *replica = &member->replica;
    if (replica->left.first)
        pass_on_requests(fleet, member);
    if (replica->news & member->heeded_news)
        consult_about_replica(member, fleet->now);
    const uint32_t news = replica->news;
    replica->news = 0;
    if (news & NEWS_LEAP_END)
        min_tree_set(&fleet->leap_ends, member->id, replica_leap_end(replica));
    if (news & NEWS_PLAN && !member->awaits_plan) {
        fleet->to_plan[fleet->to_plan_count++] = member;
        member->awaits_plan = true;
    }
    if (news & (NEWS_TIMER | NEWS_REST | NEWS_WOKE | NEWS_OUT_OF_TIME))
        follow_rare_news(fleet, member, news);
}

void fleet_start(Fleet *fleet) {
    for (Pool *pool = fleet->pools; pool < fleet->pools + fleet->config->pool_count; pool++)
        if (pool->config->script.source && !fleet->has_failed)
            pool->script = script_start(pool, fleet->config->run.seed, pool->index,
                                        &fleet->has_failed, &fleet->error);
    for (int32_t id = 0; id < fleet->replica_count; id++)
        follow_news(fleet, &fleet->members[id]);
}

// A large fleet overflows the processor's caches, and would spend most of its time waiting for
// memory. So the replica that is likely to come next is fetched while this one plans.
static void prefetch_next(const Fleet *fleet) {
    const Member *next = &fleet->members[min_tree_least_slot(&fleet->leap_ends)];
    prefetch(next, sizeof *next);
    prefetch(next->replica.lanes, sizeof(Lane));
    prefetch(next->replica.ranks, sizeof(Rank));
}

HOT_PATH void fleet_end_leaps(Fleet *fleet) {
    while (min_tree_least_key(&fleet->leap_ends) == fleet->now) {
        Member *member = &fleet->members[min_tree_least_slot(&fleet->leap_ends)];
        replica_end_leap(&member->replica, fleet->now);
        follow_news(fleet, member);
    }
    if (fleet->replica_count > MOST_CACHED_REPLICAS)
        prefetch_next(fleet);
}

void fleet_run_timers(Fleet *fleet) {
    while (min_tree_least_key(&fleet->timers) == fleet->now) {
        Member *member = &fleet->members[min_tree_least_slot(&fleet->timers)];
        replica_run_timers(&member->replica, fleet->now);
        follow_news(fleet, member);
    }
}

// A replica's plan depends on no other's, so their order does not matter.
HOT_PATH void fleet_plan(Fleet *fleet) {
    while (fleet->to_plan_count) {
        Member *member = fleet->to_plan[--fleet->to_plan_count];
        member->awaits_plan = false;
        replica_plan(&member->replica, &member->pool->batch_limits, fleet->now);
        follow_news(fleet, member);
    }
}

static void change_pool(Fleet *fleet, Pool *pool, const Change *change) {
    const int32_t before = pool->in_service;
    pool_apply_change(pool, change);
    const bool scales = change->kind == CHANGE_REPLICAS;
    const int64_t end = scales ? GREATER(before, pool->in_service) : pool->config->max_replicas;
    for (int32_t i = scales ? LESSER(before, pool->in_service) : 0; i < end; i++)
        follow_news(fleet, &pool->members[i]);
}

void fleet_apply_change(Fleet *fleet, const Change *change) {
    for (size_t i = 0; i < fleet->config->pool_count; i++)
        if (change_reaches(change, i))
            change_pool(fleet, &fleet->pools[i], change);
}

void fleet_autoscale(Fleet *fleet) {
    for (Pool *pool = fleet->pools; pool < fleet->pools + fleet->config->pool_count; pool++) {
        if (pool->next_autoscale != fleet->now)
            continue;
        const Change change = consult_autoscaler(pool, fleet->now);
        change_pool(fleet, pool, &change);
    }
}

Ticks fleet_next_autoscale(const Fleet *fleet) {
    Ticks next = TICKS_NEVER;
    for (size_t i = 0; i < fleet->config->pool_count; i++)
        next = LESSER(next, fleet->pools[i].next_autoscale);
    return next;
}

bool fleet_has_late_events(const Fleet *fleet) {
    return fleet->next_arrival == fleet->now || min_tree_least_key(&fleet->timers) == fleet->now ||
           fleet_next_autoscale(fleet) == fleet->now;
}

void fleet_set_limit(Fleet *fleet, Member *member, Limiter limiter, Limit limit) {
    replica_set_limit(&member->replica, limiter, limit, fleet->now);
    follow_news(fleet, member);
}

void fleet_catch_up(Fleet *fleet) {
    for (int32_t id = 0; id < fleet->replica_count; id++) {
        replica_catch_up(&fleet->members[id].replica, fleet->now);
        follow_news(fleet, &fleet->members[id]);
    }
}

// As a server checks a request's max_tokens, before any policy sees it.
static bool is_too_long(const PoolConfig *config, const Request *request) {
    return request->input_tokens + request->output_tokens > config->max_model_len ||
           (config->max_input_tokens != FIELD_UNSET &&
            request->input_tokens > config->max_input_tokens);
}

// How ill a pool suits a request: of those that would take it, the tightest length limit is best.
static int64_t misfit(const Fleet *fleet, const Pool *pool, const Request *request) {
    const PoolConfig *config = pool->config;
    if (is_too_long(config, request) ||
        (config->decode_index >= 0 &&
         is_too_long(fleet->pools[config->decode_index].config, request)))
        return INT64_MAX;
    return config->max_input_tokens == FIELD_UNSET ? MOST_REQUEST_TOKENS + 1
                                                   : config->max_input_tokens;
}

static Pool *best_pool(const Fleet *fleet, uint64_t candidates, const Request *request) {
    Pool *best = &fleet->pools[__builtin_ctzll(candidates)];
    while ((candidates &= candidates - 1)) {
        Pool *pool = &fleet->pools[__builtin_ctzll(candidates)];
        const int64_t own = misfit(fleet, pool, request), other = misfit(fleet, best, request);
        if (own != other ? own < other
                         : pool->requests * best->routable < best->requests * pool->routable)
            best = pool;
    }
    return best;
}

Pool *fleet_choose_pool(Fleet *fleet, Sequence *sequence) {
    const uint64_t candidates = fleet->config->tenants[sequence->tenant].pools;
    Pool *pool = sequence->brings_kv ? &fleet->pools[sequence->pool]
                                     : best_pool(fleet, candidates, &sequence->request);
    sequence->pool = (int16_t)pool->index;
    if (!is_too_long(pool->config, &sequence->request))
        return pool;
    sequence->replica = -1;
    end_request(fleet, sequence, FATE_TOO_LONG);
    return NULL;
}

HOT_PATH void fleet_admit(Fleet *fleet, Member *member, Sequence *sequence) {
    const Pool *pool = member->pool;
    sequence->replica = member->index;
    if (pool->config->max_queue_length != FIELD_UNSET &&
        member->replica.requests >= pool_seats(pool) + pool->config->max_queue_length) {
        end_request(fleet, sequence, FATE_QUEUE_FULL);
        return;
    }
    replica_enqueue(&member->replica, sequence, fleet->now);
    pool_count_requests(member, 1, fleet->now);
    follow_news(fleet, member);
}
