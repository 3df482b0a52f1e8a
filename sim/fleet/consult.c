#include "sim/fleet/consult.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "sim/policies/script/script.h"

static PowerWish ask_governor(const Member *member, Ticks now) {
    const Pool *pool = member->pool;
    const PolicyChoice *governor = &pool->config->governor;
    PowerWish wish = {.clock = MOST_CLOCKS};
    if (governor->policy->govern)
        wish = governor->policy->govern(governor->settings, member->governor_state,
                                        &member->replica, now);
    if (pool->script)
        script_govern(pool->script, member->index, now, &wish);
    return wish;
}

static BatchWish ask_batcher(const Member *member, Ticks now) {
    const Pool *pool = member->pool;
    const PolicyChoice *batcher = &pool->config->batcher;
    BatchWish wish = {0};
    if (batcher->policy->batch)
        wish =
            batcher->policy->batch(batcher->settings, member->batcher_state, &member->replica, now);
    if (pool->script)
        script_batch(pool->script, member->index, now, &wish);
    return wish;
}

OUT_OF_LINE void consult_about_replica(Member *member, Ticks now) {
    Replica *replica = &member->replica;
    const uint32_t due = replica->news & member->heeded_news;
    if (due & NEWS_GOVERN)
        replica_wish_power(replica, ask_governor(member, now), now);
    if (due & NEWS_BATCH)
        replica_wish_batch(replica, ask_batcher(member, now), now);
    replica_forget_ttft(replica);
}

int32_t consult_router(Pool *pool, const Request *request, Ticks now) {
    const PolicyChoice *router = &pool->config->router;
    const Arrival arrival = {pool->routed++, request->input_tokens, request->priority,
                             request->session, request->prefix};
    int32_t index = router->policy->route(router->settings, pool->router_state, pool, &arrival);
    if (pool->script)
        script_route(pool->script, &arrival, now, &index);
    return index;
}

Change consult_autoscaler(Pool *pool, Ticks now) {
    const PolicyChoice *autoscaler = &pool->config->autoscaler;
    int64_t wanted = pool->in_service;
    if (autoscaler->policy->scale)
        wanted = autoscaler->policy->scale(autoscaler->settings, pool->autoscaler_state, pool, now);
    if (pool->script)
        script_scale(pool->script, now, &wanted);
    const int64_t count = LESSER(GREATER(wanted, 1), pool->config->max_replicas);
    pool->next_autoscale = now + ticks_from_s(pool->config->autoscaler_interval_s);
    return (Change){.at = now, .kind = CHANGE_REPLICAS, .value.value = (double)count};
}
