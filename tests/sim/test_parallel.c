// How ranks and stages are scheduled. Each expected time is put together by hand from the step
// model's price for one GPU, with no simulator between.
#include "tests/support/runs.h"

#define DENSE "[pool]\nclock=1200\n"
#define MIXTURE "[pool]\nmodel=olmoe-1b-7b\nclock=1200\nenable_expert_parallel=true\n"

typedef struct {
    double s, j; // above idle power
} Stage;

static Stage stage(const Recording *run, StepShape shape, double context) {
    const PoolConfig *pool = run->run.config.pools;
    StepModel *model = step_model_new(&pool->deployment);
    StepWork work;
    StepCost cost;
    step_work(model, &shape, &work);
    step_cost(model, &work, gpu_nearest_clock(&pool->deployment.gpu, pool->clock.value), &cost);
    step_model_free(model);
    return (Stage){cost.time_s.fixed + cost.time_s.per_token * context,
                   cost.active_j.fixed + cost.active_j.per_token * context};
}

static StepShape decoding(int64_t sequences, int64_t expert_tokens) {
    return (StepShape){.tokens = sequences,
                       .sequences = sequences,
                       .sampled_tokens = sequences,
                       .expert_tokens = expert_tokens};
}

static StepShape chunk(int64_t start, int64_t tokens, bool is_last, int64_t expert_tokens) {
    return (StepShape){.tokens = tokens,
                       .sequences = 1,
                       .prompts = 1,
                       .sampled_tokens = is_last,
                       .attention_pairs = (double)(tokens * (2 * start + tokens + 1)) / 2,
                       .expert_tokens = expert_tokens};
}

static double ttft_s(const Recording *run, int index) {
    return ticks_to_s(run->records[index].first_token - run->records[index].arrival);
}

static double decode_s(const Recording *run, int index) {
    return ticks_to_s(run->records[index].end - run->records[index].first_token);
}

static double idle_w(const Recording *run) {
    const PoolConfig *pool = run->run.config.pools;
    return gpu_idle_w(&pool->deployment.gpu, pool->clock.value);
}

Test(parallel, the_ranks_of_a_dense_model_do_not_wait_for_one_another) {
    const char *trace = "0,4000,30\n0,100,9\n0.01,300,5\n0.01,50,70";
    const Recording *ranks = record(trace, DENSE "data_parallel_size=4");
    const Recording *replicas = record(trace, DENSE "replicas=4");
    for (int i = 0; i < 4; i++)
        cr_assert_eq(ranks->records[i].end, replicas->records[i].end);
    for (const char *const *name =
             (const char *const[]){"energy.gpu.j", "energy.node.j", "utilization.busy_fraction",
                                   "batch.mean", "power.row.peak_w", NULL};
         *name; name++)
        assert_near(metric(ranks, *name), metric(replicas, *name), 1e-9);
    assert_near(metric(ranks, "kv.capacity_tokens"), 4 * metric(replicas, "kv.capacity_tokens"),
                0.05);
}

// Six go to each of two ranks. The second rank's soon end, so at 0.3 s the loads are 6 and 0. The
// newcomers wait, and count four each: they go to the second, the second, and then the first.
Test(parallel, a_waiting_request_weighs_as_much_as_four_running_ones) {
    Text trace = {0};
    for (int i = 0; i < 12; i++)
        text_add(&trace, "0,10,%d\n", i % 2 ? 1 : 2000);
    text_add(&trace, "0.3,10,1\n0.3,10,1\n0.3,10,1");
    const Recording *run = record(keep(text_take(&trace)), DENSE "data_parallel_size=2");
    cr_assert(run->records[12].first_scheduled == run->records[12].arrival &&
              run->records[13].first_scheduled == run->records[13].arrival);
    cr_assert_gt(run->records[14].first_scheduled, run->records[14].arrival);
}

Test(parallel, each_rank_has_its_own_seats) {
    const Recording *run = record("0,10,50\n0,10,50\n0,10,50", MIXTURE
                                  "data_parallel_size=2\nmax_num_seqs=1\nmax_queue_length=0");
    cr_assert(run->records[1].first_scheduled == 0 && run->records[2].fate == FATE_QUEUE_FULL);
}

Test(parallel, one_ranks_long_prompt_holds_up_the_other_ranks_of_a_mixture) {
    const Recording *run = record("0,3000,1\n0,20,1", MIXTURE "data_parallel_size=3");
    const Stage slow = stage(run, chunk(0, 3000, true, 3021), 3000);
    const Stage quick = stage(run, chunk(0, 20, true, 3021), 20);
    const Stage dummy = stage(run, decoding(1, 3021), 0);
    assert_near(ttft_s(run, 0), slow.s, 1e-6);
    assert_near(ttft_s(run, 1), slow.s, 1e-6);
    const double waiting_j = metric(run, "energy.split.prefill_j") - slow.j - quick.j - dummy.j;
    const double waiting_w = waiting_j / (2 * slow.s - quick.s - dummy.s);
    cr_assert(waiting_w > 1 && waiting_w < slow.j / slow.s, "%g W", waiting_w);
}

Test(parallel, a_short_prompt_pads_the_other_ranks_and_in_older_releases_any_prompt_does) {
    const Recording *run = record("0,500,1", MIXTURE "data_parallel_size=4");
    assert_near(ttft_s(run, 0), stage(run, chunk(0, 500, true, 2000), 500).s, 1e-6);
    run = record("0,3000,1", MIXTURE "data_parallel_size=4\nengine_version=0.11.1");
    assert_near(ttft_s(run, 0), stage(run, chunk(0, 3000, true, 12000), 3000).s, 1e-6);
    run = record("0,500,1", MIXTURE "data_parallel_size=4\nenforce_eager=true");
    assert_near(ttft_s(run, 0), stage(run, chunk(0, 500, true, 503), 500).s, 1e-6);
}

// The first rank has two short contexts and the second a long one, which the first overtakes.
Test(parallel, decoding_ranks_are_padded_and_the_longest_context_sets_the_pace) {
    const Recording *run =
        record("0,100,400\n0,350,400\n0,100,400", MIXTURE "data_parallel_size=2");
    double seconds = 0;
    for (int token = 1; token < 400; token++)
        seconds += stage(run, decoding(2, 4), fmax(2 * (100 + token), 350 + token)).s;
    assert_near(decode_s(run, 1), seconds, 1e-5);
}

Test(parallel, a_mixture_out_of_work_runs_dummy_steps_until_the_thirty_second) {
    const Recording *run = record("0,100,10\n100,100,1", MIXTURE "data_parallel_size=2");
    assert_near(metric(run, "energy.split.other_j"), 2 * 22 * stage(run, decoding(1, 2), 0).j,
                1e-6);
    cr_assert_eq(
        metric(record("0,100,10\n100,100,1", DENSE "data_parallel_size=2"), "energy.split.other_j"),
        0);
}

Test(parallel, a_lone_request_keeps_one_stage_busy_and_the_others_idle) {
    const Recording *run = record("0,500,2", DENSE "pipeline_parallel_size=4");
    const Stage first = stage(run, chunk(0, 500, true, 0), 500);
    const Stage second = stage(run, decoding(1, 0), 501);
    assert_near(ttft_s(run, 0), 4 * first.s, 1e-6);
    assert_near(decode_s(run, 0), 4 * second.s, 1e-5);
    assert_near(metric(run, "energy.gpu.j"),
                4 * (first.j + second.j + idle_w(run) * 4 * (first.s + second.s)), 1e-5);
}

Test(parallel, a_full_pipeline_serves_a_micro_batch_for_each_stage_in_the_same_time) {
    const Recording *run = record("0,500,2\n0,500,2\n0,500,2\n0,500,2\n0,500,2\n0,500,2",
                                  DENSE "pipeline_parallel_size=3");
    const Stage each = stage(run, decoding(2, 0), 2 * 501);
    assert_near(decode_s(run, 5), 3 * each.s, 1e-5);
    assert_near(metric(run, "energy.split.decode_j"), 3 * 3 * each.j, 1e-5);
}

// A job shop's rule: every chunk passes one stage in turn, and the slowest passes the others too.
Test(parallel, the_chunks_of_a_long_prompt_follow_one_another_down_the_pipeline) {
    const Recording *run =
        record("0,2500,1", DENSE "pipeline_parallel_size=4\nmax_num_batched_tokens=1000\n"
                                 "max_num_seqs=8");
    const double first = stage(run, chunk(0, 1000, false, 0), 1000).s;
    const double second = stage(run, chunk(1000, 1000, false, 0), 2000).s;
    const double last = stage(run, chunk(2000, 500, true, 0), 2500).s;
    assert_near(ttft_s(run, 0), first + second + last + 3 * second, 1e-6);
}

Test(parallel, a_replica_has_all_its_gpus_at_the_site_and_on_the_bill) {
    const char *common = "[workload]\nduration=1000s\n[site]\nnodes_per_row=1\nsensor_interval=1s\n"
                         "[pool]\ngpu_hourly_price=3.6\ntotal_gpus=37\ntensor_parallel_size=2";
    const Recording *wide =
        record("0,10,1", "%s\ndata_parallel_size=3\npipeline_parallel_size=2", common);
    const Recording *narrow = record("0,10,1", "%s", common);
    cr_assert(wide->run.config.pools->replicas == 3 && narrow->run.config.pools->replicas == 18);
    assert_near(metric(wide, "cost.gpus"), 37, 1e-9);
    assert_near(metric(wide, "energy.gpu.j"), metric(narrow, "energy.gpu.j"), 1e-4);
    assert_near(wide->timeline_j, metric(wide, "energy.gpu.j"), 1e-9);
    assert_near(metric(wide, "sensor.counter.j"), metric(narrow, "sensor.counter.j"), 1e-4);
}

Test(parallel, refuses_or_warns_of_sizes_that_make_no_sense) {
    cr_assert(strstr(refusal("0,1,1", "[pool]\npipeline_parallel_size=33"), "has 32"));
    cr_assert(strstr(refusal("0,1,1", "[pool]\ndata_parallel_size=4\ntotal_gpus=3"), "at least 4"));
    cr_assert(strstr(remarks(record("0,1,1", DENSE "enable_expert_parallel=true")), "no experts"));
    cr_assert(strstr(remarks(record("0,1,1", MIXTURE)), "no effect without"));
}

Test(parallel, one_user_is_much_slower_on_four_stages_than_on_four_tensor_slices) {
    const char *format = "[pool]\nmodel=llama-3.1-70b\n%s_parallel_size=4";
    cr_assert_gt(decode_s(record("0,1000,200", format, "pipeline"), 0),
                 1.8 * decode_s(record("0,1000,200", format, "tensor"), 0));
}

Test(parallel, data_parallel_ranks_do_not_repeat_a_latent_cache) {
    const char *format = "[pool]\nmodel=deepseek-v3\ngpu=h200-sxm\n%s";
    cr_assert_gt(
        metric(record("0,9,9", format, "data_parallel_size=8\nenable_expert_parallel=true"),
               "kv.capacity_tokens"),
        2 * metric(record("0,9,9", format, "tensor_parallel_size=8"), "kv.capacity_tokens"));
}
