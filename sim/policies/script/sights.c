#include "sim/policies/script/sights.h"

#include <math.h>

const char *const sight_names[] = {"replica", "pool", "request"};

static const Replica *replica_of(const Sight *sight) {
    return pool_replica(sight->scene->pool, sight->index);
}

static const ReplicaLoad *load_of(const Sight *sight) {
    Scene *scene = sight->scene;
    const Replica *replica = replica_of(sight);
    if (scene->loaded != replica)
        scene->load = replica_load(replica, scene->now);
    scene->loaded = replica;
    return &scene->load;
}

static double until_s(const Sight *sight, Ticks time) {
    return time == TICKS_NEVER ? NAN : ticks_to_s(time - sight->scene->now);
}

// Sessions are named by hashes, which a double could not hold whole.
static double session_of(const Sight *sight) {
    const uint64_t session = sight->arrival.session;
    return session ? (double)(session % (UINT64_C(1) << 53)) : NAN;
}

#define REPLICA (1U << SIGHT_REPLICA)
#define POOL (1U << SIGHT_POOL)
#define REQUEST (1U << SIGHT_REQUEST)
#define BOTH (REPLICA | POOL)

#define THE_POOL (sight->scene->pool)
#define NOW (sight->scene->now)
#define CONFIG pool_config(THE_POOL)
#define GPU (CONFIG->deployment.gpu)
#define LOAD load_of(sight)

// The name, who has it, its type, its value, and its help.
// clang-format off
#define SIGHT_FIELDS(X) \
    X(index, REPLICA, INTEGER, sight->index + 1, "Its place in the pool, from 1") \
    X(waiting, REPLICA, INTEGER, replica_requests(replica_of(sight)) - replica_running(replica_of(sight)), \
      "Requests in its queue") \
    X(running, REPLICA, INTEGER, replica_running(replica_of(sight)), "Requests in its batch") \
    X(requests, BOTH, INTEGER, \
      sight->kind == SIGHT_POOL ? pool_requests(THE_POOL) : replica_requests(replica_of(sight)), \
      "Requests that wait or run") \
    X(decoding, REPLICA, INTEGER, LOAD->decoders, "Running requests that are past their prompt") \
    X(context_tokens, REPLICA, INTEGER, LOAD->context, "The contexts of those, summed") \
    X(backlog_tokens, REPLICA, INTEGER, LOAD->prompt_backlog, "Prompt tokens still to compute") \
    X(oldest_wait_s, REPLICA, NUMBER, LOAD->oldest_wait_s, \
      "The age of its oldest request that has no token yet, or 0") \
    X(worst_ttft_s, REPLICA, NUMBER, LOAD->worst_ttft_s, \
      "In `batch` and `govern`: the longest TTFT among first tokens that have just come, or 0") \
    X(kv_fraction, REPLICA, NUMBER, replica_kv_fraction(replica_of(sight), NOW), \
      "The share of its KV cache in use") \
    X(is_awake, REPLICA, BOOLEAN, replica_is_awake(replica_of(sight)), \
      "False while it is parked or waking") \
    X(cap_w, REPLICA, NUMBER, replica_cap_w(replica_of(sight)), \
      "The cap in force on each GPU, whoever set it") \
    X(clock_mhz, REPLICA, NUMBER, replica_clock_limit_mhz(replica_of(sight)), \
      "The highest clock now allowed; a cap may hold a step below it") \
    X(energy_j, REPLICA, NUMBER, replica_gpu_j(replica_of(sight), NOW), \
      "What its mean GPU has used since time zero") \
    X(prompt_tokens, REPLICA, INTEGER, LOAD->prompt_tokens, \
      "Prompt tokens that have arrived since time zero") \
    X(decode_steps, REPLICA, INTEGER, LOAD->decode_steps, "Steps that decoded, since time zero") \
    X(decoding_s, REPLICA, NUMBER, LOAD->decoding_s, \
      "Time with requests decoding, since time zero. Its rise over that of `decode_steps` is the gap between tokens") \
    X(replicas, POOL, INTEGER, pool_in_service(THE_POOL), \
      "In service, with those that are still starting") \
    X(max_replicas, POOL, INTEGER, CONFIG->max_replicas, "The most that `scale` may return") \
    X(request_seconds, POOL, NUMBER, pool_request_seconds(THE_POOL, NOW), \
      "`requests` integrated since time zero, for a mean between two calls") \
    X(number, REQUEST, INTEGER, sight->arrival.number, "In the order of routing, from 0") \
    X(input_tokens, REQUEST, INTEGER, sight->arrival.input_tokens, "Its prompt's length") \
    X(is_low_priority, REQUEST, BOOLEAN, sight->arrival.priority == PRIORITY_LOW, \
      "Whether its priority is `low`") \
    X(session, REQUEST, INTEGER, session_of(sight), \
      "The same for each turn of a conversation; nil outside one") \
    X(time_s, BOTH, NUMBER, ticks_to_s(NOW), "The simulated time") \
    X(price, BOTH, NUMBER, pool_grid(THE_POOL)->price, "Of a kWh, now; nil without `price`") \
    X(carbon_intensity, BOTH, NUMBER, pool_grid(THE_POOL)->carbon_intensity, \
      "Grams for a kWh, now; nil without `carbon_intensity`") \
    X(grid_change_s, BOTH, NUMBER, until_s(sight, pool_grid(THE_POOL)->until), \
      "The time until either may change; nil if neither will") \
    X(slo_ttft_s, BOTH, NUMBER, CONFIG->slo.ttft_s, "The tightest `slo_ttft` that it serves, or nil") \
    X(slo_tpot_s, BOTH, NUMBER, CONFIG->slo.tpot_s, "The tightest `slo_tpot` that it serves, or nil") \
    X(max_num_seqs, BOTH, INTEGER, (double)pool_max_num_seqs(THE_POOL) / (double)pool_ranks(CONFIG), \
      "The pool's own limit, for each rank") \
    X(max_num_batched_tokens, BOTH, INTEGER, \
      CONFIG->batching == BATCHING_STATIC ? NAN : (double)CONFIG->max_num_batched_tokens, \
      "The pool's own limit, for each rank; nil with static batches") \
    X(ranks, BOTH, INTEGER, pool_ranks(CONFIG), "A replica's `data_parallel_size`") \
    X(min_cap_w, BOTH, NUMBER, GPU.min_cap_w, "The card's lowest cap") \
    X(max_cap_w, BOTH, NUMBER, GPU.rated_w, "The card's rated power") \
    X(min_clock_mhz, BOTH, NUMBER, GPU.min_clock_mhz, "The card's lowest clock") \
    X(max_clock_mhz, BOTH, NUMBER, GPU.max_clock_mhz, "The card's top clock")
// clang-format on

#define DEFINE_READER(name, kinds, type, value, help)                                              \
    static double read_##name(const Sight *sight) {                                                \
        return (double)(value);                                                                    \
    }
SIGHT_FIELDS(DEFINE_READER)

#define DESCRIBE(name, kinds, type, value, help) {#name, kinds, SEEN_##type, read_##name, help},
const SightField sight_fields[] = {SIGHT_FIELDS(DESCRIBE){0}};

void sights_describe(SightKind kind, Text *text) {
    const char *separator = " ";
    text_add(text, "A %s has", sight_names[kind]);
    for (const SightField *field = sight_fields; field->name; field++) {
        if (!sight_has(kind, field))
            continue;
        text_add(text, "%s%s", separator, field->name);
        separator = ", ";
    }
}
