// A policy is one file under sim/policies/ that defines a `const Policy` named after the file.
// Its name, help and settings reach parsing, `list policies` and the reference from there.
#pragma once

#include "base/field.h"
#include "traces/request.h"

typedef struct Pool Pool;
typedef struct Replica Replica;
typedef struct PoolConfig PoolConfig;

typedef enum {
    POLICY_ROUTER,
    POLICY_BATCHER,
    POLICY_GOVERNOR,
    POLICY_IDLE,
    POLICY_AUTOSCALER,
    POLICY_ROW,
    POLICY_KIND_COUNT,
} PolicyKind;

// The setting that chooses each kind: "router", "governor", ...
extern const char *const policy_kind_names[POLICY_KIND_COUNT];

// What a router may know of a request. The length of its reply is not among it.
typedef struct {
    int64_t number; // in the order of routing within the pool
    int32_t input_tokens;
    Priority priority;
    uint64_t session;
    const Prefix *prefix;
} Arrival;

// The price and the carbon intensity of a kWh at present. Each is NaN if it is not given.
typedef struct {
    double price, carbon_intensity;
    Ticks until; // when either may next change
} GridRates;

// How an idle replica waits, and what it takes to serve again. Power is per GPU.
typedef struct {
    double parked_w, wake_w, wake_s;
    bool loses_cache;
} Parking;

typedef struct {
    int32_t clock;    // an index on the card's ladder
    double cap_w;     // for each GPU; 0 for none
    Ticks revisit_at; // when to be asked again, if nothing changes before; 0 for never
} PowerWish;

// A limit of 0 is the pool's own, which no wish can raise. Each is for one rank.
typedef struct {
    int64_t max_num_seqs, max_num_batched_tokens;
    double hold_s; // admit nobody for this long; when it ends, the batcher is not asked again
} BatchWish;

// A policy whose hook is NULL does nothing. `state` is `state_size` bytes, zeroed at the start:
// one for each replica of a governor or a batcher, and one for each pool otherwise.
typedef struct {
    PolicyKind kind;
    const char *name;
    const char *help;
    const Field *fields; // each name starts with the kind: governor_slo_margin
    size_t state_size;
    bool is_random;
    bool moves_cap; // of a governor
    // Refuses a pool that the policy cannot serve, or warns of one. Optional.
    bool (*check)(const void *settings, const PoolConfig *pool, Notes *notes, Error *error);

    // Gives a replica's index, below pool_routable().
    int32_t (*route)(const void *settings, void *state, const Pool *pool, const Arrival *arrival);
    // Asked when the replica's batch or queue changes.
    BatchWish (*batch)(const void *settings, void *state, const Replica *replica, Ticks now);
    // Asked when the replica's batch or queue changes, and when it asked to be.
    PowerWish (*govern)(const void *settings, void *state, const Replica *replica, Ticks now);
    Parking (*park)(const void *settings, const PoolConfig *pool);
    // Asked at each autoscaler_interval; gives the number of replicas to keep in service.
    int64_t (*scale)(const void *settings, void *state, const Pool *pool, Ticks now);
    const struct RowControl *row;
} Policy;

enum { POLICY_SETTINGS_SIZE = 256 };

typedef struct {
    const Policy *policy;
    _Alignas(double) unsigned char settings[POLICY_SETTINGS_SIZE]; // described by policy->fields
} PolicyChoice;

// Ends with NULL.
extern const Policy *const policies[];
// For a FIELD_CUSTOM whose member is a PolicyChoice.
extern const FieldCodec policy_codecs[POLICY_KIND_COUNT];
