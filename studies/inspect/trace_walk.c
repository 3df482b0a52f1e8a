#include "studies/inspect/trace_walk.h"

#include "base/memory.h"

#include <stdlib.h>

// A scenario file is for running too, so only flags are worth a word. A pool's can still set the
// length that generated requests are clipped to.
static void note_idle_flags(const Scenario *scenario, ScenarioWalk *requests) {
    bool generates = false;
    for (size_t i = 0; i < requests->config.tenant_count; i++)
        generates |= !*requests->config.tenants[i].workload.trace;
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *given = &scenario->assignments[i];
        if (text_starts_with(given->origin, "--") &&
            given->kind > (generates ? SECTION_POOL : SECTION_WORKLOAD))
            notes_add(&requests->warnings, "%s has no effect on the requests", given->origin);
    }
}

bool scenario_walk_open(const Scenario *scenario, ScenarioWalk *requests, Error *error) {
    *requests = (ScenarioWalk){0};
    const SimConfig *config = &requests->config;
    if (!scenario_resolve(scenario, false, &requests->config, &requests->warnings, error))
        return false;
    if (config->run.steady_state)
        return FAIL(
            error,
            "steady_state: its requests depend on the fleet; give num_prompts or duration instead");
    note_idle_flags(scenario, requests);
    WalkPart *parts = NEW(WalkPart, config->tenant_count);
    for (size_t i = 0; i < config->tenant_count; i++)
        parts[i] = (WalkPart){config->tenant_count > 1 ? config->tenants[i].name : "",
                              &config->tenants[i].workload, tenant_source_options(config, i)};
    requests->walk = walk_open(parts, config->tenant_count, &requests->warnings, error);
    free(parts);
    if (requests->walk && walk_summary(requests->walk)->counts.clipped)
        notes_add(&requests->warnings,
                  "%s drawn lengths were clipped to fit the model's max_model_len",
                  number_count((double)walk_summary(requests->walk)->counts.clipped).chars);
    return requests->walk != NULL;
}

void scenario_walk_free(ScenarioWalk *requests) {
    walk_close(requests->walk);
    notes_free(&requests->warnings);
    config_free(&requests->config);
}
