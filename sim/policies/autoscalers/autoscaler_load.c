#include "base/memory.h"
#include "sim/view.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    double target, cooldown_s;
    int64_t least;
} Settings;

typedef struct {
    double request_seconds; // at the last look
    Ticks last_needed;      // when the replicas in service were last all wanted
    int64_t most_since;     // the most that have been wanted since then
} State;

static const Field fields[] = {
    FIELD_NUMBER(Settings, "autoscaler_load_target", target, UNIT_NONE, 0.01, MOST_SEQUENCES,
                 .fallback = "16",
                 .help = "Queued plus running requests to aim for, in each replica"),
    FIELD_NUMBER(Settings, "autoscaler_load_cooldown", cooldown_s, UNIT_SECONDS, 0, LONGEST_RUN_S,
                 .fallback = "5min",
                 .help = "How long the load must stay low before a replica is stopped"),
    FIELD_INTEGER(Settings, "autoscaler_load_min_replicas", least, 1, MOST_REPLICAS,
                  .fallback = "1",
                  .help = "The fewest kept in service; idle_policy = unload can stop these too"),
    {0},
};

static int64_t scale(const void *given, void *kept, const Pool *pool, Ticks now) {
    const Settings *settings = given;
    State *state = kept;
    const double request_seconds = pool_request_seconds(pool, now);
    const double mean_requests =
        (request_seconds - state->request_seconds) / pool_config(pool)->autoscaler_interval_s;
    const int64_t wanted =
        GREATER((int64_t)ceil(mean_requests / settings->target), settings->least);
    state->request_seconds = request_seconds;
    state->most_since = GREATER(state->most_since, wanted);
    if (wanted < pool_in_service(pool) &&
        now - state->last_needed < ticks_from_s(settings->cooldown_s))
        return pool_in_service(pool);
    const int64_t count = state->most_since;
    state->last_needed = now;
    state->most_since = 0;
    return count;
}

static bool check(const void *given, const PoolConfig *pool, Notes *notes, Error *error) {
    const Settings *settings = given;
    const int64_t most_held = pool->max_num_seqs * pool_ranks(pool) + pool->max_queue_length;
    if (pool->max_queue_length != FIELD_UNSET && settings->target >= (double)most_held)
        notes_add(
            notes,
            "The autoscaler cannot see an overload: a replica rejects requests beyond %" PRId64
            " (max_num_seqs plus max_queue_length). Set autoscaler_load_target below that.",
            most_held);
    return settings->least < pool->max_replicas ||
           FAIL(error, "there is no room to scale; set max_replicas above %" PRId64,
                settings->least);
}

const Policy autoscaler_load = {
    .kind = POLICY_AUTOSCALER,
    .name = "load",
    .help = "Keeps requests for each replica near a target: starts replicas cold at once, and "
            "stops them after a cooldown",
    .fields = fields,
    .state_size = sizeof(State),
    .check = check,
    .scale = scale,
};
