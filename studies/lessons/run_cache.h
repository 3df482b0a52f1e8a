// A lesson's simulations, kept by their settings so that none is made twice.
#pragma once

#include "scenarios/resolve.h"
#include "studies/trials/parallel.h"

#include <jansson.h>

typedef struct {
    char *key;
    Scenario scenario;
    Run run;
    Error error;    // why there is no report
    json_t *report; // as `run --format json`, with `card` and `setup`; NULL if the run failed
} CachedRun;

// Starts zeroed.
typedef struct {
    CachedRun **runs;
    size_t count, simulated;
} RunCache;

// The run has its results after the next run_cache_simulate, and lasts as long as the cache.
const CachedRun *run_cache_want(RunCache *cache, const Scenario *scenario);
// Fails only if it is interrupted.
bool run_cache_simulate(RunCache *cache, const Parallel *parallel, Error *error);
void run_cache_free(RunCache *cache);
