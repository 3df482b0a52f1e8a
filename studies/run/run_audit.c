// The facts without which one J/token cannot be compared with another.
#include "studies/run/run_document.h"

#include "studies/trials/run_data.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void add_fact(Document *document, const char *name, const char *part, size_t part_count,
                     Text *value) {
    char *full = part_count > 1 ? text_format("%s (%s)", name, part) : text_format("%s", name);
    document_add_fact(document, full, "%s", text_chars(value));
    free(full);
    text_free(value);
}

static void describe_limits(const PoolConfig *pool, Text *text) {
    if (isnan(pool->power_cap.value))
        text_add(text, "No cap below the card's rating");
    else
        text_add(text, "Capped at %g W for each GPU", pool->power_cap.value);
    if (isnan(pool->clock.value))
        text_add(text, "; no clock lock");
    else
        text_add(text, "; locked at %g MHz", pool->clock.value);
    text_add(text, "; governor: %s", pool->governor.policy->name);
    if (pool->script.has[HOOK_GOVERN])
        text_add(text, ", overruled by %s", path_base_name(pool->policy_script));
}

static void add_pool(const PoolConfig *pool, size_t count, Document *document) {
    const Deployment *deployment = &pool->deployment;
    Text text = {0};
    text_add(&text, "%" PRId64 " x %s, %" PRId64 " to a replica; engine profile: %s %s",
             pool_gpus(pool), deployment->gpu.name, pool_replica_gpus(pool),
             deployment->engine.name, deployment->engine.version);
    add_fact(document, "Hardware", pool->name, count, &text);
    text_add(&text, "%s, %s weights%s", deployment->llm.name,
             deployment->weight_format == FORMAT_NONE
                 ? "unquantised"
                 : weight_format_names[deployment->weight_format],
             pool->kv_cache_dtype == KV_FORMAT_FP8 ? ", fp8 KV cache" : "");
    add_fact(document, "Model and precision", pool->name, count, &text);
    describe_limits(pool, &text);
    add_fact(document, "Cap and clock", pool->name, count, &text);
}

static void add_schedule(const SimConfig *config, Document *document) {
    Text text = {0};
    describe_changes(config, &text);
    if (config->change_count)
        add_fact(document, "Scheduled changes", "", 1, &text);
}

static void add_site(const SimConfig *config, Document *document) {
    const bool varies = config->site.pue_fixed_share > 0 || config->site.pue_square_share > 0;
    document_add_fact(document, "PUE", "%g%s", config->site.pue,
                      varies ? " at full load; it varies with the load" : "");
    if (!config->site.bill.series[GRID_CARBON].count) {
        document_add_fact(document, "Carbon", "Not counted: no intensity was given");
        return;
    }
    Text text = {0};
    describe_grid_source(&config->site.bill, GRID_CARBON, &text);
    add_fact(document, "Carbon intensity", "", 1, &text);
}

void document_add_audit(Document *document, const SimConfig *config) {
    document_add_fact(document, "Boundary",
                      "GPU is the cards alone; node adds their hosts; facility is node times PUE. "
                      "J/token counts output tokens");
    document_add_fact(document, "Idle", "Included: every GPU is counted, busy or not");
    if (config->run.warmup_s > 0)
        document_add_fact(document, "Window",
                          "From %s after the first arrival to the end of the run",
                          quantity_rounded(config->run.warmup_s, UNIT_SECONDS).chars);
    else
        document_add_fact(document, "Window", "%s",
                          config->run.steady_state
                              ? "A steady state, without the start or the drain"
                              : "From the first arrival to the end of the run");
    for (size_t i = 0; i < config->pool_count; i++)
        add_pool(&config->pools[i], config->pool_count, document);
    for (size_t i = 0; i < config->tenant_count; i++) {
        Text text = {0};
        workload_describe(&config->tenants[i].workload, &text);
        add_fact(document, "Workload", config->tenants[i].name, config->tenant_count, &text);
    }
    add_schedule(config, document);
    add_site(config, document);
    if (config_is_random(config))
        document_add_fact(document, "Spread",
                          "Simulated, from seed %" PRId64 ". Other seeds draw other requests: "
                          "a sweep over seed shows how far the figures move",
                          config->run.seed);
    else
        document_add_fact(document, "Spread",
                          "Simulated, with nothing random: every seed gives this");
}
