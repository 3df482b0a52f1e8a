// The numbered invariants of docs/architecture.md, over random scenarios.
// FLEETWATT_SCENARIOS=20000 tries more of them.
#include "base/memory.h"
#include "sim/fleet/pool.h"
#include "sim/view.h"
#include "tests/sim/random_scenario.h"
#include "tests/support/runs.h"

#include <stdlib.h>

typedef struct {
    Recording recording; // first, since the recording's hooks share `user`
    const char *text;
    bool completed;
} Trial;

#define require(trial, condition)                                                                  \
    cr_assert(condition, "%s fails for:\n%s", #condition, (trial)->text)

static bool is_close(double a, double b) {
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= 1e-9 * fabs(b) + 1e-9;
}

// Invariant 4, for the first and the last of a run of steps.
static void check_steps(void *user, int32_t pool_index, const Step *step, const Leap *leap,
                        int64_t steps) {
    const Trial *trial = user;
    const SimConfig *config = &trial->recording.run.config;
    const PoolConfig *pool = &config->pools[pool_index];
    const Deployment *deployment = &pool->deployment;
    const Gpu *gpu = &deployment->gpu;
    const LayerCosts costs = deployment_layer_costs(deployment);
    double always_used = 0;
    for (int part = 0; part < PART_EXPERTS; part++)
        always_used += layer_costs_part(&costs, (ModelPart)part).stored;
    const double least_bytes = always_used / 2 + (double)step->context * costs.whole.cache_bytes;
    const double most_flops =
        1e12 * gpu->dense_bf16_tflops * fmax(gpu->fp8_speedup, gpu->fp4_speedup);
    require(trial, ticks_to_s(leap->first.ticks) >= least_bytes / gpu->bandwidth_bytes_per_s);
    require(trial, ticks_to_s(leap->first.ticks) >=
                       2 * always_used * (double)step->shape.tokens / most_flops);
    const double cap_w =
        config->change_count || isnan(pool->power_cap.value) ? gpu->rated_w : pool->power_cap.value;
    for (int64_t at = 0; at < steps; at += GREATER(steps - 1, 1)) {
        const double watts = (double)leap->idle_mw / 1e3 +
                             energy_to_j(leap->first.active + at * leap->first.active_growth) /
                                 ticks_to_s(leap->first.ticks + at * leap->first.ticks_growth);
        require(trial, watts >= gpu->bare_idle_w && (watts <= cap_w + 1e-6 || leap->clock == 0));
    }
}

static void check_replica_drained(const Trial *trial, const Replica *replica) {
    for (const Rank *rank = replica->ranks; rank < replica->ranks + replica->spec->rank_count;
         rank++) {
        require(trial, batch_pages(&rank->batch, 0) == 0 && rank->batch.cache.saved_blocks == 0);
        require(trial, replica->requests == 0 && rank->waiting_tokens == 0);
        require(trial, rank->log->peak_pages <= rank->batch.kv.pages);
    }
}

// Invariants 5 and 6.
static void check_drained(const Trial *trial, const Sim *sim) {
    const Recording *recording = &trial->recording;
    for (size_t i = 0; i < recording->count; i++)
        require(trial, recording->records[i].input_tokens > 0);
    for (size_t i = 0; i < recording->run.config.pool_count; i++) {
        const Pool *pool = sim_pool(sim, i);
        require(trial, pool_requests(pool) == 0);
        for (int32_t index = 0; index < pool->config->max_replicas; index++)
            check_replica_drained(trial, pool_replica(pool, index));
    }
}

static void look_at_everything(const Trial *trial, const Sim *sim) {
    require(trial, sim_usage(sim).of[USAGE_GPU_J] >= 0);
    for (size_t i = 0; i < trial->recording.run.config.pool_count; i++) {
        const Pool *pool = sim_pool(sim, i);
        for (int32_t index = 0; index < pool->config->max_replicas; index++) {
            const Replica *replica = pool_replica(pool, index);
            require(trial, replica_status(replica, sim_now(sim)).kv_fraction <= 1);
            require(trial, replica_load(replica, sim_now(sim)).waiting >= 0);
        }
    }
}

// With a `slice`, it runs as the live view does: a little at a time, looking in between.
static Trial *run_trial(uint64_t seed, const char *more, Ticks slice) {
    Text text = {0};
    random_scenario(seed, &text);
    text_add(&text, "%s\n", more);
    Trial *trial = NEW(Trial, 1);
    trial->text = text_take(&text);
    Run *run = &trial->recording.run;
    Scenario scenario = {0};
    Error error;
    cr_assert(scenario_load_text(&scenario, "random", trial->text, &error) &&
                  scenario_resolve(&scenario, false, &run->config, NULL, &error),
              "%s in:\n%s", error.message, trial->text);
    scenario_free(&scenario);
    Observer observer = recording_observer(&trial->recording);
    observer.on_steps = check_steps;
    Sim *sim = memory_checked(sim_new(&run->config, &observer, false, &error));
    SimStatus status = SIM_RUNNING;
    for (Ticks until = slice;
         (status = sim_advance(sim, slice ? until : TICKS_NEVER, &error)) == SIM_RUNNING;
         until += slice + until / 50)
        look_at_everything(trial, sim);
    cr_assert(status == SIM_DONE, "%s in:\n%s", error.message, trial->text);
    if (!run->config.run.steady_state)
        check_drained(trial, sim);
    trial->completed = sim_finish(sim, &run->results, &error);
    sim_free(sim);
    return trial;
}

static void trial_free(Trial *trial) {
    recording_free(&trial->recording);
    free((char *)trial->text);
    free(trial);
}

// Invariants 1 and 8. Only the requests' own shares of energy are summed in floating point.
static void check_same(const Trial *a, const Trial *b) {
    require(a, a->completed == b->completed && a->recording.count == b->recording.count);
    for (size_t i = 0; i < a->recording.count; i++) {
        const Record *x = &a->recording.records[i], *y = &b->recording.records[i];
        require(a, x->arrival == y->arrival && x->first_scheduled == y->first_scheduled &&
                       x->first_token == y->first_token && x->end == y->end);
        require(a, x->fate == y->fate && x->replica == y->replica && x->cached == y->cached &&
                       is_close(x->active_j, y->active_j));
    }
    for (int id = 0; id < METRIC_COUNT; id++) {
        const double x = a->recording.run.results.metrics.of[id],
                     y = b->recording.run.results.metrics.of[id];
        cr_assert(x == y || (isnan(x) && isnan(y)), "%s is %.17g and %.17g for:\n%s",
                  metric_table[id].name, x, y, a->text);
    }
}

// Invariants 2 and 3.
static void check_conserved(const Trial *trial) {
    const Recording *recording = &trial->recording;
    const double *of = recording->run.results.metrics.of;
    double input = 0, output = 0, stranded = 0, active_j = 0;
    for (const Record *each = recording->records; each < recording->records + recording->count;
         each++) {
        input += each->fate == FATE_COMPLETED ? each->input_tokens : 0;
        output += each->fate == FATE_COMPLETED ? each->output_tokens : 0;
        active_j += each->active_j;
        // One that a decode pool turns away has already had its first token.
        stranded += each->fate != FATE_COMPLETED && each->first_token != NOT_YET;
    }

    require(trial,
            of[METRIC_OFFERED] == (double)recording->count && of[METRIC_INPUT_TOKENS] == input);
    require(trial, of[METRIC_OUTPUT_TOKENS] == output);
    require(trial, is_close(of[METRIC_TOKEN_RATE] * of[METRIC_DURATION], output + stranded));
    require(trial, is_close(active_j + of[METRIC_IDLE_J], of[METRIC_GPU_J]));
    require(trial, is_close(recording->timeline_j, of[METRIC_GPU_J]));
    for (int part = METRIC_FLOOR_J; part <= METRIC_OTHER_J; part++)
        require(trial, of[part] >= 0);
    require(trial, of[METRIC_ROW_PEAK_W] >= of[METRIC_ROW_MEAN_W]);
}

static uint64_t scenario_count(uint64_t usual) {
    const char *wanted = getenv("FLEETWATT_SCENARIOS");
    return wanted ? strtoull(wanted, NULL, 10) : usual;
}

Test(invariants, hold_when_leaping_and_when_stepping) {
    double preemptions = 0, loaded = 0, cached = 0, wakes = 0, rejected = 0;
    for (uint64_t seed = 1; seed <= scenario_count(250); seed++) {
        Trial *leapt = run_trial(seed, "", 0), *stepped = run_trial(seed, "stepping = step", 0);
        check_same(leapt, stepped);
        if (leapt->completed)
            check_conserved(leapt);
        const double *of = leapt->recording.run.results.metrics.of;
        preemptions += of[METRIC_PREEMPTIONS], cached += of[METRIC_CACHED_TOKENS];
        loaded += fmax(of[METRIC_LOADED_TOKENS], 0);
        wakes += of[METRIC_WAKES], rejected += of[METRIC_REJECTED];
        trial_free(leapt);
        trial_free(stepped);
    }
    cr_assert(preemptions > 100 && cached > 100 && loaded > 100 && wakes > 100 && rejected > 100,
              "the scenarios are too tame");
}

Test(invariants, a_warm_up_or_an_onlooker_changes_nothing_between_engines) {
    for (uint64_t seed = 1; seed <= scenario_count(400); seed++) {
        Trial *leapt = run_trial(seed + 1000000, "warmup = 0.5", 0);
        Trial *watched = run_trial(seed + 1000000, "warmup = 0.5", TICKS_PER_S / 100);
        Trial *stepped = run_trial(seed + 1000000, "warmup = 0.5\nstepping = step", 0);
        check_same(leapt, watched);
        check_same(leapt, stepped);
        trial_free(leapt);
        trial_free(watched);
        trial_free(stepped);
    }
}

Test(invariants, the_scenarios_turn_on_every_setting_of_a_pool) {
    Text all = {0};
    for (uint64_t seed = 1; seed <= 250; seed++)
        random_scenario(seed, &all);
    const char *text = keep(text_take(&all));
    for (Setting setting = {0}; settings_next(&setting);)
        if (setting.section == SECTION_POOL && !text_equal(setting.field->name, VLLM_CONFIG) &&
            !text_equal(setting.field->name, "server_flags"))
            cr_expect(strstr(text, keep(text_format("\n%s", setting.field->name))),
                      "no scenario sets %s", setting.field->name);
}

static void check_same_until_a_long_reply_ends(const Recording *a, const Recording *b,
                                               const char *name) {
    Ticks first_long_end = TICKS_NEVER;
    int compared = 0;
    for (int i = 3; i < 120; i += 6)
        first_long_end = LESSER(first_long_end, a->records[i].end);
    for (int i = 1; i < 120; i += 3) {
        if (a->records[i].end > first_long_end)
            continue;
        cr_assert_eq(a->records[i].end, b->records[i].end, "%s", name);
        compared++;
    }
    cr_assert_geq(compared, 10, "%s", name);
}

// Invariant 7: until a reply ends, nothing may depend on how long it will be.
Test(invariants, no_policy_sees_the_length_of_a_reply) {
    for (const Policy *const *policy = policies; *policy; policy++) {
        const Recording *runs[2];
        for (int longer = 0; longer < 2 && (*policy)->kind != POLICY_ROW; longer++) {
            Text trace = {0};
            for (int i = 0; i < 120; i++)
                text_add(&trace, "%g,%d,%d\n", 0.05 * i, 200 + 37 * i,
                         i % 3 ? 20 : 4000 + 3000 * longer * (i % 2));
            runs[longer] =
                record(keep(text_take(&trace)),
                       "[workload]\nslo_tpot=15ms\n[pool]\nreplicas=2\nmax_replicas=3\n%s=%s",
                       policy_kind_names[(*policy)->kind], (*policy)->name);
            if (longer)
                check_same_until_a_long_reply_ends(runs[0], runs[1], (*policy)->name);
        }
    }
}
