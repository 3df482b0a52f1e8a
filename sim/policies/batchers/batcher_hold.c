#include "base/memory.h"
#include "sim/view.h"

typedef struct {
    int64_t requests;
    double timeout_s;
} Settings;

static const Field fields[] = {
    FIELD_INTEGER(Settings, "batcher_hold_requests", requests, 1, MOST_SEQUENCES, .fallback = "4",
                  .help = "An idle replica starts once this many requests wait"),
    FIELD_NUMBER(Settings, "batcher_hold_timeout", timeout_s, UNIT_SECONDS, 0, 3600,
                 .fallback = "100ms",
                 .help = "An idle replica starts once a request has waited this long"),
    {0},
};

static BatchWish batch(const void *given, void *state, const Replica *replica, Ticks now) {
    (void)state;
    const Settings *settings = given;
    if (replica_running(replica) || replica_requests(replica) >= settings->requests)
        return (BatchWish){0};
    const ReplicaLoad load = replica_load(replica, now);
    return (BatchWish){.hold_s = settings->timeout_s - GREATER(load.oldest_wait_s, load.stall_s)};
}

static bool check(const void *given, const PoolConfig *pool, Notes *notes, Error *error) {
    (void)error;
    const Settings *settings = given;
    if (settings->timeout_s >= pool->queue_timeout_s)
        notes_add(notes, "Held requests will time out; set batcher_hold_timeout below "
                         "queue_timeout.");
    return true;
}

const Policy batcher_hold = {
    .kind = POLICY_BATCHER,
    .name = "hold",
    .help = "An idle replica waits for a number of requests or for a time, whichever comes first",
    .fields = fields,
    .check = check,
    .batch = batch,
};
