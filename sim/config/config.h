// Everything that a simulation needs to know, with every name looked up and default filled in.
#pragma once

#include "sim/config/change.h"
#include "sim/config/pool_config.h"
#include "sim/config/site/site_config.h"
#include "traces/source.h"

enum { MOST_POOLS = 64, MOST_TENANTS = 64 };

typedef enum { STEPPING_LEAP, STEPPING_STEP } Stepping;

typedef struct {
    char title[512];
    char extends[PATH_SIZE]; // acted on as a file is loaded, so empty here
    int64_t seed;
    Stepping stepping;
    double warmup_s;
    bool steady_state;
} RunConfig;

// A workload, with what the fleet owes it.
typedef struct {
    char name[NAME_SIZE];
    Workload workload;
    Slo slo;
    DeferralConfig deferral;
    char pool[1024];
    uint64_t pools; // a bit for each pool that takes its requests; set by tenant_link
} TenantConfig;

struct SimConfig {
    RunConfig run;
    SiteConfig site;
    TenantConfig *tenants;
    size_t tenant_count;
    PoolConfig *pools;
    size_t pool_count;
    Change *changes; // in order of time
    size_t change_count;
};

extern const Field run_fields[];
extern const Field tenant_fields[];

// After every pool is resolved, call these in this order, each for every pool or tenant. An error
// begins with the name of the setting at fault and ": ".
bool pool_link(SimConfig *config, size_t index, Error *error);
bool tenant_link(SimConfig *config, size_t index, Error *error);
// This one also follows the schedule, which may ask for more replicas.
bool pool_finish(SimConfig *config, size_t index, Notes *notes, Error *error);

SourceOptions tenant_source_options(const SimConfig *config, size_t index);
bool slo_is_set(const Slo *slo);
// Whether another seed would give other results.
bool config_is_random(const SimConfig *config);
void config_free(SimConfig *config);

// In all pools, at their largest.
static inline int64_t config_replicas(const SimConfig *config) {
    int64_t replicas = 0;
    for (size_t i = 0; i < config->pool_count; i++)
        replicas += config->pools[i].max_replicas;
    return replicas;
}
