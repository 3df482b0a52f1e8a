// One replica, driven by hand: no pool, no site and no event loop.
#include "sim/replica/replica.h"
#include "tests/support/runs.h"

typedef struct {
    SimConfig config;
    ReplicaSpec spec;
    Logbook log;
    BatchLimits limits;
    Replica replica;
} Bench;

static Bench bench;

static Replica *set_up(const char *settings) {
    Scenario scenario = {0};
    Error error;
    cr_assert(scenario_load_text(&scenario, "test", settings, &error) &&
                  scenario_resolve(&scenario, false, &bench.config, NULL, &error),
              "%s", error.message);
    scenario_free(&scenario);
    spec_init(&bench.spec, bench.config.pools, true);
    bench.log = logbook_new(1);
    bench.limits = spec_batch_limits(&bench.spec, bench.config.pools->max_num_seqs);
    const Limit top = {INT64_MAX, bench.spec.pricing.clock_count - 1};
    replica_init(&bench.replica, &bench.spec, &bench.log, top, true);
    bench.replica.news = 0;
    return &bench.replica;
}

static void tear_down(void) {
    replica_free(&bench.replica);
    logbook_free(&bench.log);
    spec_free(&bench.spec);
    config_free(&bench.config);
}

TestSuite(replica, .fini = tear_down);

static Sequence request(int32_t input, int32_t output, Ticks arrival) {
    return (Sequence){
        .request = {.arrival = arrival, .input_tokens = input, .output_tokens = output},
        .first_scheduled = NOT_YET,
        .first_token = NOT_YET};
}

static uint32_t take_news(Replica *replica) {
    const uint32_t news = replica->news;
    replica->news = 0;
    return news;
}

static Ticks run_leap(Replica *replica, Ticks now) {
    replica_plan(replica, &bench.limits, now);
    now = replica_leap_end(replica);
    replica_end_leap(replica, now);
    return now;
}

Test(replica, serves_a_request_in_a_prefill_and_one_leap) {
    Replica *replica = set_up("[pool]\nreplicas=1");
    Sequence sequence = request(100, 50, 0);
    replica_enqueue(replica, &sequence, 0);
    cr_assert_eq(take_news(replica), NEWS_PLAN | NEWS_CHANGE);

    const Ticks first_token = run_leap(replica, 0);
    cr_assert_eq(take_news(replica), NEWS_LEAP_END | NEWS_REST | NEWS_PLAN | NEWS_CHANGE);
    cr_assert(sequence.first_token == first_token && !replica->left.first);

    const Ticks end = run_leap(replica, first_token);
    cr_assert(replica->left.first == &sequence && sequence.generated == 50 && !replica->requests);
    assert_near(histogram_mean_s(bench.log.gaps[0]), ticks_to_s(end - first_token) / 49, 1e-9);

    replica_plan(replica, &bench.limits, end);
    cr_assert(replica->is_resting && replica_leap_end(replica) == TICKS_NEVER);
    const Gpu *gpu = &bench.config.pools->deployment.gpu;
    assert_near(
        energy_to_j(replica_energy(replica, end + 10 * TICKS_PER_S) - replica_energy(replica, end)),
        10 * gpu_idle_w(gpu, gpu->max_clock_mhz), 1e-4);
}

Test(replica, an_arrival_cuts_the_leap_after_the_last_step_that_has_a_plan) {
    Replica *replica = set_up("[pool]\nmax_num_seqs=4");
    Sequence first = request(100, 1000, 0);
    replica_enqueue(replica, &first, 0);
    const Ticks start = run_leap(replica, 0);
    replica_plan(replica, &bench.limits, start);
    const Ticks step = (replica_leap_end(replica) - start) / 999, now = start + 5 * step / 2;
    take_news(replica);

    Sequence second = request(100, 1, now);
    replica_enqueue(replica, &second, now);
    cr_assert_eq(take_news(replica), NEWS_LEAP_END | NEWS_CHANGE);
    assert_near((double)(replica_leap_end(replica) - start), 4 * (double)step, 0.02);
}

Test(replica, asks_for_a_timer_and_gives_up_a_request_that_has_waited_too_long) {
    Replica *replica = set_up("[pool]\nmax_num_seqs=1\nqueue_timeout=1ms");
    Sequence running = request(4000, 9, 0), waiting = request(10, 9, 0);
    replica_enqueue(replica, &running, 0);
    replica_enqueue(replica, &waiting, 0);
    replica_plan(replica, &bench.limits, 0);
    cr_assert(take_news(replica) & NEWS_TIMER);
    cr_assert_eq(replica_next_timer(replica), TICKS_PER_S / 1000);

    replica_run_timers(replica, TICKS_PER_S / 1000);
    cr_assert(replica->left.first == &waiting && !waiting.next && replica->requests == 1);
    cr_assert_eq(replica_next_timer(replica), TICKS_NEVER);
}
