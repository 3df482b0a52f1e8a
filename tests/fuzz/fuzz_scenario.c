// Scenario files, loaded, resolved, run for a moment and reported. What stands above "%%" is the
// file "beside", for the scenario to extend or replay.
#include "tests/fuzz/harness.h"

#include "sim/sim.h"
#include "studies/run/run_document.h"

#include <math.h>
#include <string.h>

static void check_settings(const SimConfig *config) {
    for (Setting each = {0}; settings_next(&each);) {
        const Field *field = each.field;
        const void *object = setting_object(&each, config_section(config, each.section, 0));
        if (object && field->type >= FIELD_TYPE_INTEGER)
            fuzz_check_fields((const Field[]){*field, {0}}, object, field->offset + field->size);
    }
}

// A long run is no fault, but it would use up the fuzzer's time.
static bool shorten(SimConfig *config) {
    enum { MOST_REPLICAS_RUN = 64, MOST_REQUESTS_RUN = 24 };
    for (size_t i = 0; i < config->tenant_count; i++) {
        int64_t *count = &config->tenants[i].workload.num_prompts;
        if (*count == FIELD_UNSET || *count > MOST_REQUESTS_RUN)
            *count = MOST_REQUESTS_RUN;
    }
    for (size_t i = 0; i < config->pool_count; i++)
        if (config->pools[i].max_replicas > MOST_REPLICAS_RUN)
            return false;
    return true;
}

static bool stop_at_first_poll(void *user) {
    (void)user;
    return true;
}

static void run_and_report(Run *run) {
    const Observer observer = {.should_stop = stop_at_first_poll};
    Error error = {0};
    if (!fuzz_check(simulate(&run->config, &observer, &run->results, &error), &error))
        return;
    Document document = {0};
    run_describe(run, &(Repeats){0}, &document);
    fuzz_check_document(&document);
    document_free(&document);
}

void fuzz_one(const FuzzInput *input) {
    fuzz_file("beside", input->options, strlen(input->options));
    const char *path = fuzz_file("scenario.ini", input->bytes, input->size);
    Scenario scenario = {0};
    Run run = {0};
    Error error = {0};
    if (fuzz_check(scenario_load(&scenario, path, &error) &&
                       scenario_resolve(&scenario, false, &run.config, &run.warnings, &error),
                   &error)) {
        check_settings(&run.config);
        if (shorten(&run.config))
            run_and_report(&run);
    }
    run_free(&run);
    scenario_free(&scenario);
}
