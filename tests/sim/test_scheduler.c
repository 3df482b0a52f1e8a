#include "sim/replica/chunk.h"
#include "tests/support/runs.h"

// The step model's own answer at the locked clock, with no simulator between.
static double step_s(const Recording *run, StepShape shape, double context, double *active_j) {
    const Deployment *deployment = &run->run.config.pools[0].deployment;
    StepModel *model = step_model_new(deployment);
    StepWork work;
    StepCost cost;
    step_work(model, &shape, &work);
    step_cost(model, &work,
              gpu_nearest_clock(&deployment->gpu, run->run.config.pools[0].clock.value), &cost);
    step_model_free(model);
    *active_j += cost.active_j.fixed + cost.active_j.per_token * context;
    return cost.time_s.fixed + cost.time_s.per_token * context;
}

Test(scheduler, one_request_is_a_prefill_and_then_a_step_for_each_token) {
    const Recording *run = record("0,1000,50", "[pool]\nclock=1200");
    double joules = 0;
    const StepShape prefill = {.tokens = 1000,
                               .sequences = 1,
                               .prompts = 1,
                               .sampled_tokens = 1,
                               .attention_pairs = 500500};
    double seconds = step_s(run, prefill, 1000, &joules);
    assert_near(metric(run, "latency.ttft_ms.mean"), 1e3 * seconds, 1e-6);
    assert_near(metric(run, "energy.split.prefill_j"), joules, 1e-6);
    for (int token = 1; token < 50; token++)
        seconds += step_s(run, (StepShape){.tokens = 1, .sequences = 1, .sampled_tokens = 1},
                          1000 + token, &joules);
    assert_near(metric(run, "time.duration_s"), seconds, 1e-5);
    assert_near(metric(run, "energy.gpu.j"),
                joules + gpu_idle_w(&run->run.config.pools[0].deployment.gpu, 1200) * seconds,
                1e-5);
}

Test(scheduler, waits_as_an_md1_queue_at_batch_one) {
    const char *format = "[workload]\ninput_tokens=500\noutput_tokens=10\nrequest_rate=%g\nnum_"
                         "prompts=%d\n[pool]\nmax_num_seqs=1";
    const double service_s = metric(record(NULL, format, 1.0, 1), "time.duration_s"), load = 0.6;
    const Recording *run = record(NULL, format, load / service_s, 60000);
    assert_near(metric(run, "latency.queue_ms.mean") / 1e3, load * service_s / (2 * (1 - load)),
                0.05);
    assert_near(metric(run, "utilization.busy_fraction"), load, 0.02);
}

Test(scheduler, obeys_littles_law) {
    const Recording *run = record(NULL, "[workload]\nrequest_rate=10\nnum_prompts=3000");
    const double in_service_s =
        (metric(run, "latency.e2e_ms.mean") - metric(run, "latency.queue_ms.mean")) / 1e3;
    assert_near(metric(run, "batch.mean") * metric(run, "utilization.busy_fraction"),
                metric(run, "throughput.requests_per_s") * in_service_s, 1e-9);
}

Test(scheduler, a_small_cache_preempts_and_loses_nothing) {
    const Recording *run = record(NULL, "[workload]\ninput_tokens=400\noutput_tokens=400\nrequest_"
                                        "rate=inf\nnum_prompts=8\n[pool]\nkv_cache_tokens=1024");
    cr_assert_eq(metric(run, "requests.completed"), 8);
    cr_assert_eq(metric(run, "tokens.output"), 3200);
    cr_assert_gt(metric(run, "requests.preemptions"), 0);
    cr_assert_eq(run->records[0].preemptions, 0);
}

// 63 blocks hold two sequences of 31 blocks. Both need a 32nd for their 497th token.
Test(scheduler, the_newest_is_preempted_at_the_block_that_does_not_fit) {
    const Recording *run = record("0,400,200\n0,400,200", "[pool]\nkv_cache_tokens=1024");
    cr_assert_eq(run->records[1].preemptions, 1);
    cr_assert_eq(metric(run, "tokens.recomputed"), 496);
    cr_assert_gt(metric(run, "latency.itl_ms.max"), 50 * metric(run, "latency.itl_ms.p50"));
}

Test(scheduler, what_can_never_fit_is_rejected_and_counted) {
    const Recording *run =
        record("0,2000,10\n0,1000,20\n0,100,10\n0,1000,8", "[pool]\nkv_cache_tokens=1024");
    const Fate fates[] = {FATE_TOO_LONG, FATE_TOO_LONG, FATE_COMPLETED, FATE_COMPLETED};
    for (size_t i = 0; i < 4; i++)
        cr_assert_eq(run->records[i].fate, fates[i]);
    assert_contains(remarks(run), "REJECTED: 2 of 4 requests");
    assert_contains(refusal("0,2000,10", "[pool]\nkv_cache_tokens=1024"), "no request completed");
}

Test(scheduler, chunks_shorten_the_stall_that_a_long_prompt_causes) {
    const char *trace = "0,10,400\n0.5,8000,2";
    const double chunked =
        metric(record(trace, "[pool]\nmax_num_batched_tokens=512"), "latency.itl_ms.max");
    const Recording *paused = record(trace, "[pool]\nbatching=prefill-first");
    const Record *late = &paused->records[1];
    cr_assert_gt(metric(paused, "latency.itl_ms.max"),
                 1e3 * ticks_to_s(late->first_token - late->first_scheduled));
    cr_assert_lt(chunked, metric(paused, "latency.itl_ms.max") / 5);
}

Test(scheduler, a_static_batch_admits_nobody_until_it_has_drained) {
    const Recording *run = record("0,100,10\n0,100,300\n0.2,100,10", "[pool]\nbatching=static");
    cr_assert_eq(run->records[0].first_token, run->records[1].first_token);
    cr_assert_eq(run->records[2].first_scheduled, run->records[1].end);
}

Test(scheduler, high_priority_overtakes_only_when_asked) {
    const char *format = "[workload]\ninput_tokens=100\noutput_tokens=20\nrequest_rate=inf\nnum_"
                         "prompts=3\n[workload bulk]\npriority=low\n"
                         "[workload chat]\n[pool]\nmax_num_seqs=1\nscheduling_policy=%s";
    const Recording *in_order = record(NULL, format, "fcfs"),
                    *ranked = record(NULL, format, "priority");
    cr_assert_eq(in_order->records[3].first_scheduled, in_order->records[2].end);
    cr_assert_eq(ranked->records[0].first_scheduled, ranked->records[5].end);
    cr_assert_eq(metric(ranked, "priority.low.requests.completed"), 3);
}

Test(scheduler, queues_can_be_bounded_in_length_and_in_time) {
    const char *trace = "0,100,500\n0,100,5\n0,100,5";
    const Recording *bounded = record(trace, "[pool]\nmax_num_seqs=1\nmax_queue_length=1");
    cr_assert(bounded->records[1].fate == FATE_COMPLETED &&
              bounded->records[2].fate == FATE_QUEUE_FULL);
    const Recording *timed =
        record(trace, "[workload]\nslo_e2e=1h\n[pool]\nmax_num_seqs=1\nqueue_timeout=250ms");
    cr_assert(timed->records[2].fate == FATE_TIMED_OUT && timed->records[2].end == TICKS_PER_S / 4);
    assert_near(metric(timed, "slo.attainment"), 1.0 / 3, 1e-12);
}

Test(scheduler, window_pairs_match_a_count) {
    for (int64_t context = 0; context < 12; context++) {
        double pairs = 0;
        for (int64_t tokens = 1; tokens < 12; tokens++) {
            pairs += (double)(context + tokens < 8 ? context + tokens : 8);
            cr_assert_eq(attention_pairs_within(context, tokens, 8), pairs);
        }
    }
}

// Gemma 3 12B has 8 full layers and 40 that hold at most 1,024 tokens.
Test(scheduler, windowed_layers_hold_at_most_their_window) {
    const Recording *run = record("0,8000,17", "[pool]\nmodel=gemma-3-12b\nkv_cache_tokens=4816");
    assert_near(metric(run, "kv.peak_fraction"), (8.0 * 501 + 40 * 64) / (48 * 300), 1e-12);
}
