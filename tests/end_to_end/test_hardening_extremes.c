// Every number that a user can give, at its extremes, ends in a result or a refusal: at once, and
// within a cap on memory. A run that is merely long must poll for an interrupt.
#include "base/memory.h"
#include "report/text.h"
#include "scenarios/resolve.h"
#include "studies/run/run_document.h"
#include "tests/support/support.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CPU_S = 20, MOST_MEMORY_MB = 2048 };

typedef enum { ENDED_WELL = 10, ENDED_BADLY } Ending;
typedef enum { TRY_REFUSED, TRY_IDLE, TRY_RAN } Try;

// Between them these turn on whatever a setting needs in order to act.
static const char *const contexts[] = {
    "[workload]\nnum_prompts = 12\nslo_ttft = 1s\nslo_tpot = 50ms\n",

    "[workload]\nnum_prompts = 12\nduration = 1h\nturns = 3\nthink_time = 1s\nslo_ttft = 1s\n"
    "shared_prefix_tokens = 32\ncycle_amplitude = 50%\nramp_factor = 2\nburst_factor = 2\n"
    "[pool]\nreplicas = 2\nmax_replicas = 4\ngovernor = slo\nidle_policy = unload\n"
    "autoscaler = load\nspeculative_model = llama-3.2-1b\nkv_offloading_size = 100\n",

    "[workload]\ntrace = trace.csv\nslo_ttft = 1s\n[pool]\nreplicas = 16\n"
    "[site]\nnodes_per_row = 1\nrow_budget = 90%\nrow_cooling = 100%\nrow_policy = uniform\n",

    "[workload]\nnum_prompts = 12\nmax_concurrency = 4\n[pool a]\ndecode_pool = b\n[pool b]\n",

    "[workload]\nnum_prompts = 12\ndefer_to = cheap\ndefer_deadline = 1min\n"
    "[pool]\ngpu_price = 30000\ngpu_life_years = 5\n"
    "[site]\nprice = price.csv\ncarbon_intensity = 300\ngrid_repeat = true\nsensor_interval = 1s\n",
};

static Notes extremes_of(const Field *field) {
    static const char *const for_all[] = {"0",     "-0",    "-1",  "1e-300", "1e-9", "1e9",
                                          "1e300", "1e999", "inf", "-inf",   "nan"};
    Notes values = {0};
    for (size_t i = 0; i < COUNT_OF(for_all); i++)
        notes_add(&values, "%s", for_all[i]);
    if (field->type == FIELD_TYPE_CUSTOM) {
        notes_add(&values, "%d", MOST_REQUEST_TOKENS);
        notes_add(&values, "%d", LONGEST_RUN_S);
        notes_add(&values, "lognormal(mean=1e5 cv=100)");
        return values;
    }
    notes_add(&values, "%s", number_exact(field->min).chars);
    notes_add(&values, "%s", number_exact(field->max).chars);
    if (field->type == FIELD_TYPE_AMOUNT) {
        notes_add(&values, "1e-300%%");
        notes_add(&values, "1000%%");
    }
    return values;
}

static bool takes_numbers(const Field *field) {
    char *member = keep(memory_new(1, field->offset + field->size));
    Error error;
    return (field->type >= FIELD_TYPE_INTEGER && field->type <= FIELD_TYPE_AMOUNT) ||
           (field->type == FIELD_TYPE_PATH && strstr(field->help, "a number")) ||
           (field->type == FIELD_TYPE_CUSTOM && field_parse(field, "1", member, &error));
}

// Such a fleet takes a gigabyte and some seconds.
static bool is_for_thorough_runs(const SimConfig *config) {
    return config->pools[0].max_replicas > 10000 && !getenv("THOROUGH");
}

static bool has_cure(const Error *error) {
    return strstr(error->message, "; ") || strstr(error->message, " must be ") ||
           strstr(error->message, ", with ") || strstr(error->message, ", give ");
}

static bool stop_at_once(void *user) {
    (void)user;
    return true;
}

static bool metrics_are_sound(const Metrics *metrics) {
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        // Prices go below zero, as do a sensor's error and the margin over idle of parked GPUs.
        const char *name = metric_table[id].name;
        const bool may_be_negative = text_starts_with(name, "cost.") || strstr(name, "error") ||
                                     id == METRIC_MARGINAL_J_PER_TOKEN;
        if (isinf(metrics->of[id]) || (metrics->of[id] < -1e-6 && !may_be_negative)) {
            fprintf(stderr, "%s is %g\n", name, metrics->of[id]);
            return false;
        }
    }
    return true;
}

static Ending simulate_within_limits(Run *run) {
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_S, MOST_CPU_S});
    const rlim_t bytes = (rlim_t)MOST_MEMORY_MB << 20;
    if (!dlsym(dlopen(NULL, RTLD_LAZY), "__asan_init")) // ASan maps terabytes
        setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
    Error error = {{0}};
    if (!simulate(&run->config, &(Observer){.should_stop = stop_at_once}, &run->results, &error))
        return has_cure(&error) || text_equal(error.message, "interrupted") ? ENDED_WELL
                                                                            : ENDED_BADLY;
    Document document = {0};
    run_describe(run, &(Repeats){0}, &document);
    text_write_document(&document, &(Terminal){.width = 80}, fopen("/dev/null", "w"));
    return metrics_are_sound(&run->results.metrics) ? ENDED_WELL : ENDED_BADLY;
}

// In any one of its sections is enough.
static bool has_effect(const Run *run, const char *name) {
    size_t idle_count = 0, sections = 1;
    for (size_t i = 0; i < run->warnings.count; i++) {
        const char *warning = run->warnings.items[i], *at = strstr(warning, name);
        if (!at || !text_starts_with(at + strlen(name), " has no effect"))
            continue;
        idle_count++;
        sections = text_starts_with(warning, "[pool") ? run->config.pool_count : 1;
    }
    return idle_count < sections;
}

// Runs it, unless the setting `name` would have no effect. Frees the scenario.
static Try try_scenario(Scenario *scenario, const char *name, const char *value) {
    Run run = {0};
    Error error = {{0}};
    const bool is_valid = scenario_resolve(scenario, false, &run.config, &run.warnings, &error);
    cr_expect(is_valid || has_cure(&error), "%s = %s: %s", name, value, error.message);
    const bool acts = is_valid && has_effect(&run, name);
    if (acts && !is_for_thorough_runs(&run.config)) {
        const pid_t child = fork();
        if (child == 0)
            _exit((int)simulate_within_limits(&run));
        int status = 0;
        cr_assert_eq(waitpid(child, &status, 0), child);
        cr_expect(WIFEXITED(status) && WEXITSTATUS(status) == ENDED_WELL,
                  "%s = %s, in %s: exit %d, signal %d", name, value, scenario->name,
                  WEXITSTATUS(status), WTERMSIG(status));
    }
    run_free(&run);
    scenario_free(scenario);
    return acts ? TRY_RAN : is_valid ? TRY_IDLE : TRY_REFUSED;
}

static Scenario in_context(size_t index) {
    scratch_file("trace.csv", "arrival_s,input_tokens,output_tokens\n0,100,10\n0,50,5\n2,200,20\n");
    scratch_file("price.csv", "time,price_per_kwh\n00:00,0.3\n12:00,0.1\n");
    Scenario scenario = {.name = text_format("context %zu", index)};
    Error error;
    cr_assert(scenario_load_text(&scenario, scratch_path("a.ini"), contexts[index], &error), "%s",
              error.message);
    return scenario;
}

static bool is_accepted(const Field *field, const char *value) {
    Error error = {{0}};
    const bool ok = field_parse(field, value, keep(calloc(1, field->offset + field->size)), &error);
    cr_expect(ok || has_cure(&error), "%s = %s: %s", field->name, value, error.message);
    return ok;
}

static Try try_setting(const Setting *setting, const char *value, size_t context) {
    Scenario scenario = in_context(context);
    const Policy *policy = setting->policy;
    if (policy)
        scenario_assign(&scenario, setting->section, NULL, policy_kind_names[policy->kind],
                        policy->name, "test");
    scenario_assign(&scenario, setting->section, NULL, setting->field->name, value, "test");
    return try_scenario(&scenario, setting->field->name, value);
}

// In the first context in which it acts; with THOROUGH=1, in every one.
static Try try_value(const Setting *setting, const char *value) {
    Try best = TRY_REFUSED;
    for (size_t i = 0; i < COUNT_OF(contexts) && (best != TRY_RAN || getenv("THOROUGH")); i++) {
        const Try result = try_setting(setting, value, i);
        best = GREATER(best, result);
    }
    return best;
}

static void try_section(SectionKind section) {
    for (Setting setting = {0}; settings_next(&setting);) {
        if (setting.section != section || !takes_numbers(setting.field))
            continue;
        Notes values = extremes_of(setting.field);
        Try best = TRY_REFUSED;
        for (size_t i = 0; i < values.count; i++) {
            const char *value = values.items[i];
            const Try result =
                is_accepted(setting.field, value) ? try_value(&setting, value) : TRY_REFUSED;
            best = GREATER(best, result);
        }
        cr_expect_neq(best, TRY_IDLE, "%s never acts; add what it needs to one of the contexts",
                      setting.field->name);
        notes_free(&values);
    }
}

Test(extremes, of_the_scenario) {
    try_section(SECTION_SCENARIO);
}

Test(extremes, of_a_workload) {
    try_section(SECTION_WORKLOAD);
}

Test(extremes, of_a_pool) {
    try_section(SECTION_POOL);
}

Test(extremes, of_the_site) {
    try_section(SECTION_SITE);
}

Test(extremes, of_a_scheduled_change) {
    for (const Field *field = change_fields; field->name; field++) {
        Notes values = extremes_of(field);
        for (size_t i = 0; i < values.count; i++) {
            Scenario scenario = in_context(2);
            scenario_schedule(&scenario, "1s",
                              keep(text_format("%s=%s", field->name, values.items[i])), "test");
            if (is_accepted(field, values.items[i]))
                try_scenario(&scenario, field->name, values.items[i]);
            scenario_free(&scenario);
        }
        notes_free(&values);
    }
}

static void try_catalog_file(const char *kind, const char *base, const Field *fields) {
    for (const Field *field = fields; field->name; field++) {
        const double bounds[] = {field->min, field->max};
        for (size_t i = 0; takes_numbers(field) && i < COUNT_OF(bounds); i++) {
            const NumberText value = number_exact(bounds[i]);
            const char *own =
                scratch_file("own.ini", keep(text_format("[%s]\nextends = %s\n%s = %s\n", kind,
                                                         base, field->name, value.chars)));
            Scenario scenario = in_context(0);
            scenario_assign(&scenario, SECTION_POOL, NULL, kind, own, "test");
            try_scenario(&scenario, field->name, value.chars);
        }
    }
}

Test(extremes, of_a_card) {
    try_catalog_file("gpu", "h100-sxm", gpu_fields);
}

Test(extremes, of_a_model) {
    try_catalog_file("model", "olmoe-1b-7b", llm_fields);
}

Test(extremes, of_an_engine) {
    try_catalog_file("engine", "vllm", engine_fields);
}

static const char *end_of_flood(const char *settings, const Observer *observer) {
    Scenario scenario = {0};
    Run run = {0};
    Error *error = keep(NEW(Error, 1));
    cr_assert(scenario_load_text(&scenario, "flood.ini", settings, error), "%s", error->message);
    cr_assert_not(scenario_run(&scenario, observer, &run, error));
    run_free(&run);
    scenario_free(&scenario);
    return error->message;
}

Test(extremes, a_flood_within_one_tick_can_be_interrupted) {
    static const char *const floods[] = {
        "[workload]\nnum_prompts = 1e12\nrequest_rate = inf\n",
        "[workload]\nmax_concurrency = 1e8\nduration = 1h\n",
        "[workload]\nnum_prompts = 1e12\nmax_concurrency = 2\ninput_tokens = 1e6\n",
        "[workload]\nnum_prompts = 1\noutput_tokens = 1e5\n[pool]\nreplicas = 2000\n"
        "[site]\npeak_window = 1ms\ngpus_per_node = 1\nnodes_per_row = 1\n",
    };
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_S, MOST_CPU_S});
    for (size_t i = 0; i < COUNT_OF(floods); i++)
        assert_contains(end_of_flood(floods[i], &(Observer){.should_stop = stop_at_once}),
                        "interrupted");
}

Test(extremes, a_flood_stops_at_a_stated_limit) {
    if (!getenv("THOROUGH"))
        cr_skip_test("it takes 2 GB; set THOROUGH=1");
    assert_contains(end_of_flood("[workload]\nnum_prompts = 1e12\nrequest_rate = inf\n", NULL),
                    "more than 10,000,000 requests");
    assert_contains(
        end_of_flood("[workload]\nturns = 1e5\nrequest_rate = 1e9\nduration = 1h\n", NULL),
        "more than 10,000,000 turns");
}
