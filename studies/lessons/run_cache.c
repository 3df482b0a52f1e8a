#include "studies/lessons/run_cache.h"

#include "base/memory.h"
#include "sim/config/site/layout.h"
#include "studies/trials/run_data.h"

#include <stdlib.h>

static char *key_of(const Scenario *scenario) {
    Text key = {0};
    for (size_t i = 0; i < scenario->section_count; i++)
        text_add(&key, "[%d %s]\n", (int)scenario->sections[i].kind, scenario->sections[i].name);
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *each = &scenario->assignments[i];
        text_add(&key, "%d %s.%s=%s\n", (int)each->kind, each->section ? each->section : "",
                 each->key, each->value);
    }
    return text_take(&key);
}

const CachedRun *run_cache_want(RunCache *cache, const Scenario *scenario) {
    char *key = key_of(scenario);
    for (size_t i = 0; i < cache->count; i++) {
        if (text_equal(cache->runs[i]->key, key)) {
            free(key);
            return cache->runs[i];
        }
    }
    CachedRun *added = NEW(CachedRun, 1);
    added->key = key;
    added->scenario = scenario_copy(scenario);
    return *APPEND(cache->runs, cache->count) = added;
}

// "llama-3.1-8b on one h100-sxm", "llama-3.1-70b on 8 l4 cards"
static json_t *describe_setup(const PoolConfig *pool) {
    const long cards = (long)pool->tensor_parallel_size;
    char *setup = cards == 1
                      ? text_format("%s on one %s", pool->model, pool->gpu)
                      : text_format("%s split over %ld %s cards", pool->model, cards, pool->gpu);
    json_t *json = json_from_text(setup);
    free(setup);
    return json;
}

static json_t *report_of(const Run *run) {
    const Gpu *gpu = &run->config.pools[0].deployment.gpu;
    json_t *report = json_from_run(run);
    json_put(report, "setup", describe_setup(&run->config.pools[0]));
    json_put_path(report, "card.min_cap_w", json_from_number(gpu->min_cap_w));
    json_put_path(report, "card.rated_w", json_from_number(gpu->rated_w));
    json_put_path(report, "card.min_mhz", json_from_number(gpu->min_clock_mhz));
    json_put_path(report, "card.max_mhz", json_from_number(gpu->max_clock_mhz));
    json_put_path(report, "card.gpus_per_node",
                  json_integer(layout_gpus_per_node(&run->config, 0)));
    json_put(report, "parameters",
             json_from_number(llm_total_parameters(&run->config.pools[0].deployment.llm)));
    json_put(report, "active_parameters",
             json_from_number(llm_active_parameters(&run->config.pools[0].deployment.llm)));
    const KvLayout *kv = &run->config.pools[0].kv;
    json_put(report, "state_tokens",
             json_from_number((double)kv->sequence_pages / (double)kv_block_pages(kv) *
                              kv->block_tokens));
    json_put(report, "warnings", json_from_notes(&run->results.notes));
    return report;
}

typedef struct {
    CachedRun **runs;
    Observer observer;
} PendingRuns;

static void simulate_one(void *data, size_t index) {
    const PendingRuns *backlog = data;
    CachedRun *each = backlog->runs[index];
    if (scenario_run(&each->scenario, &backlog->observer, &each->run, &each->error))
        each->error.message[0] = '\0';
}

bool run_cache_simulate(RunCache *cache, const Parallel *parallel, Error *error) {
    PendingRuns backlog = {cache->runs + cache->simulated,
                           {.user = parallel ? parallel->context : NULL,
                            .should_stop = parallel ? parallel->should_stop : NULL}};
    if (!parallel_for(parallel, cache->count - cache->simulated, simulate_one, &backlog))
        return FAIL(error, "interrupted");
    for (; cache->simulated < cache->count; cache->simulated++) {
        CachedRun *each = cache->runs[cache->simulated];
        each->report = each->error.message[0] ? NULL : report_of(&each->run);
    }
    return true;
}

void run_cache_free(RunCache *cache) {
    for (size_t i = 0; i < cache->count; i++) {
        CachedRun *each = cache->runs[i];
        json_decref(each->report);
        run_free(&each->run);
        scenario_free(&each->scenario);
        free(each->key);
        free(each);
    }
    free(cache->runs);
}
