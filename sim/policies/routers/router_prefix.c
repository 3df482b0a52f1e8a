// As a gateway would, it remembers where it sent each prefix and does not ask the caches.
#include "base/memory.h"
#include "base/random.h"
#include "sim/view.h"

enum { REMEMBERED_SPANS = 1 << 18 };

typedef struct {
    int64_t slack;
    double least_match;
} Settings;

typedef struct {
    uint32_t tag; // never 0 once written
    int32_t replica;
} Destination;

static const Field fields[] = {
    FIELD_INTEGER(Settings, "router_prefix_slack", slack, 0, MOST_SEQUENCES, .fallback = "16",
                  .help = "Choose the replica that has the prefix only if it holds at most this "
                          "many more requests than the least loaded"),
    FIELD_NUMBER(
        Settings, "router_prefix_match", least_match, UNIT_FRACTION, 0, 1, .fallback = "0.25",
        .help = "The share of a prompt that must have been seen before, for its cache to count"),
    {0},
};

static Destination *slot_of(Destination *table, const PrefixSpan *span, uint32_t *tag) {
    const uint64_t hash = random_mix(span->id);
    *tag = (uint32_t)(hash >> 32) | 1;
    return &table[hash % REMEMBERED_SPANS];
}

// Where the longest known part of the prompt went, or -1.
static int32_t recall(const Settings *settings, Destination *table, const Arrival *arrival) {
    for (size_t i = arrival->prefix->count; i-- > 0;) {
        const PrefixSpan *span = &arrival->prefix->spans[i];
        uint32_t tag = 0;
        const Destination *slot = slot_of(table, span, &tag);
        if (slot->tag == tag)
            return span->end_token >= settings->least_match * arrival->input_tokens ? slot->replica
                                                                                    : -1;
    }
    return -1;
}

static int32_t route(const void *given, void *state, const Pool *pool, const Arrival *arrival) {
    const Settings *settings = given;
    int32_t chosen = pool_least_loaded(pool);
    if (!arrival->prefix)
        return chosen;
    const int32_t known = recall(settings, state, arrival);
    if (known >= 0 && known < pool_routable(pool) &&
        replica_requests(pool_replica(pool, known)) <=
            replica_requests(pool_replica(pool, chosen)) + settings->slack)
        chosen = known;
    for (size_t i = 0; i < arrival->prefix->count; i++) {
        uint32_t tag = 0;
        Destination *slot = slot_of(state, &arrival->prefix->spans[i], &tag);
        *slot = (Destination){tag, chosen};
    }
    return chosen;
}

static bool check(const void *settings, const PoolConfig *pool, Notes *notes, Error *error) {
    (void)settings, (void)notes;
    return pool->enable_prefix_caching == TOGGLE_ON ||
           FAIL(error, "there is no cache to aim for; set enable_prefix_caching = true, or choose "
                       "another router");
}

const Policy router_prefix = {
    .kind = POLICY_ROUTER,
    .name = "prefix",
    .help = "The replica that last saw the prompt's prefix, unless it is much busier than the "
            "least loaded",
    .fields = fields,
    .state_size = REMEMBERED_SPANS * sizeof(Destination),
    .check = check,
    .route = route,
};
