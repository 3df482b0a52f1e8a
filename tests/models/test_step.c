#include "base/embedded.h"
#include "base/memory.h"
#include "models/catalog.h"
#include "models/step.h"
#include "tests/support/support.h"

static Deployment deploy(const char *gpu, const char *llm, const char *engine, int64_t cards) {
    Deployment deployment = {.tensor_parallel_size = cards};
    Error error;
    cr_assert(catalog_load_gpu(gpu, &deployment.gpu, &error) &&
                  catalog_load_llm(llm, &deployment.llm, &error) &&
                  catalog_load_engine(engine, &deployment.engine, &error),
              "%s", error.message);
    return deployment;
}

static StepShape decode(int64_t batch) {
    return (StepShape){.tokens = batch, .sequences = batch, .sampled_tokens = batch};
}

static StepShape prefill(int64_t tokens) {
    const double pairs = (double)(tokens * (tokens + 1)) / 2;
    return (StepShape){.tokens = tokens,
                       .sequences = 1,
                       .prompts = 1,
                       .sampled_tokens = 1,
                       .attention_pairs = pairs,
                       .edge_pairs = {pairs, pairs}};
}

typedef struct {
    double time_s, power_w;
} Point;

static Point point_at(const Gpu *gpu, const StepModel *model, StepShape shape, double context,
                      int32_t clock) {
    StepWork work;
    StepCost cost;
    step_work(model, &shape, &work);
    step_cost(model, &work, clock, &cost);
    const double edges[EDGE_COUNT] = {context, context};
    const double time_s = affine_at(&cost.time_s, context, edges);
    const double active_j = affine_at(&cost.active_j, context, edges);
    return (Point){time_s, gpu_idle_w(gpu, gpu_clock_mhz(gpu, clock)) + active_j / time_s};
}

static void check_ladder(const Deployment *deployment, const StepModel *model, StepShape shape,
                         double context) {
    const Gpu *gpu = &deployment->gpu;
    Point last = {INFINITY, gpu->bare_idle_w};
    for (int32_t clock = 0; clock < gpu_clock_count(gpu); clock++) {
        const Point point = point_at(gpu, model, shape, context, clock);
        if (!(point.power_w > last.power_w && point.time_s <= last.time_s))
            cr_assert_fail("%s, %s, clock %d", gpu->name, deployment->llm.name, clock);
        last = point;
    }
    StepWork work;
    step_work(model, &shape, &work);
    const double bytes = work.weight_bytes + context * deployment_kv_bytes_per_token(deployment);
    const double speedup =
        deployment->weight_format == FORMAT_NONE
            ? 1
            : fmax(gpu->int8_speedup,
                   fmax(gpu->fp8_speedup, fmax(gpu->fp4_speedup, gpu->nvfp4_speedup)));
    if (last.time_s < bytes / gpu->bandwidth_bytes_per_s ||
        last.time_s < work.flops / (gpu_peak_flops(gpu) * speedup))
        cr_assert_fail("%s beats its datasheet on %s", gpu->name, deployment->llm.name);
}

Test(step, power_rises_with_the_clock_and_no_step_beats_the_datasheet) {
    static const char *const llms[] = {"llama-3.2-1b", "gemma-3-27b", "gpt-oss-20b", "deepseek-v3",
                                       "qwen3.5-27b"};
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_GPUS, file));) {
        for (size_t i = 0; i < COUNT_OF(llms) * WEIGHT_FORMAT_COUNT; i++) {
            Deployment deployment = deploy(file->name, llms[i % COUNT_OF(llms)],
                                           i % 3 ? "vllm" : "eager", i % 7 < 4 ? 1 : 8);
            deployment.weight_format = (WeightFormat)(i % WEIGHT_FORMAT_COUNT);
            deployment.kv_format = i % 3 == 1 ? KV_FORMAT_FP8 : KV_FORMAT_AUTO;
            StepModel *model = step_model_new(&deployment);
            check_ladder(&deployment, model, decode(1), 1);
            check_ladder(&deployment, model, decode(4), 400000);
            check_ladder(&deployment, model, decode(1024), 1024);
            check_ladder(&deployment, model, decode(256), 1e6);
            check_ladder(&deployment, model, prefill(8192), 8192);
            step_model_free(model);
        }
    }
}

Test(step, prefill_on_an_h100_is_cheapest_at_a_power_inside_the_cap_range) {
    const Deployment deployment = deploy("h100-sxm", "llama-3.1-8b", "vllm", 1);
    StepModel *model = step_model_new(&deployment);
    Point best = {INFINITY, INFINITY};
    for (int32_t clock = 0; clock < gpu_clock_count(&deployment.gpu); clock++) {
        const Point point = point_at(&deployment.gpu, model, prefill(4096), 4096, clock);
        if (point.time_s * point.power_w < best.time_s * best.power_w)
            best = point;
    }
    cr_assert(best.power_w > 250 && best.power_w < 600, "%g W", best.power_w);
    step_model_free(model);
}

// ML.ENERGY v3 measured 7.3 ms and 486 W.
Test(step, decode_of_an_8b_model_on_an_h100_is_near_the_measured_one) {
    const Deployment deployment = deploy("h100-sxm", "llama-3.1-8b", "vllm", 1);
    StepModel *model = step_model_new(&deployment);
    const Point point =
        point_at(&deployment.gpu, model, decode(8), 8 * 670, gpu_clock_count(&deployment.gpu) - 1);
    assert_near(point.time_s, 7.3e-3, 0.15);
    assert_near(point.power_w, 486, 0.2);
    step_model_free(model);
}

Test(deployment, heads_must_divide_among_the_cards) {
    const Deployment deployment = deploy("h100-sxm", "llama-3.1-8b", "vllm", 3);
    Error error;
    cr_assert_not(deployment_check(&deployment, NULL, &error));
    assert_contains(error.message, "tensor_parallel_size: ");
    assert_contains(error.message, "1, 2, 4, 8, 16, 32");
}

// The checkpoints on the Hugging Face hub.
Test(deployment, weights_take_what_the_checkpoints_do) {
    Deployment deployment = deploy("h100-sxm", "llama-3.1-8b", "vllm", 1);
    assert_near(deployment_weight_bytes(&deployment), 16.06e9, 0.002);
    deployment.weight_format = FORMAT_FP8;
    assert_near(deployment_weight_bytes(&deployment), 9.08e9, 0.005);
    deployment.weight_format = FORMAT_INT4;
    assert_near(deployment_weight_bytes(&deployment), 5.73e9, 0.005);
    deployment = deploy("h100-sxm", "gpt-oss-120b", "vllm", 1);
    deployment.weight_format = FORMAT_MXFP4;
    assert_near(deployment_weight_bytes(&deployment), 65.25e9, 0.005);
}

// A card with round figures and no overheads, under an engine that costs nothing.
static Deployment bare_deployment(const char *model, int64_t cards) {
    const char *gpu = scratch_file(
        "gpu.ini",
        "[gpu]\nextends = priors/h100-sxm\nbandwidth = 1TB/s\ndense_bf16_tflops = 100\nlink = "
        "100GB/s\n"
        "weight_efficiency = 1\nkv_efficiency = 1\nmatmul_efficiency = 1\nattention_efficiency = "
        "1\n"
        "expert_read_efficiency = 1\nlink_efficiency = 1\nrouting_skew = 1\nlayer_time = "
        "0\nmoe_layer_time = 0\n"
        "all_reduce_time = 0\nactivation_bytes = 0\nsampler_bytes = 0\nsequence_tokens = 0\n"
        "tflops_clock = none\noverlap_loss = 1\nbusy_power = 0\nwork_power = 100W\nbyte_pj = "
        "100\nflop_pj = 1\n");
    const char *engine =
        scratch_file("engine.ini", "[engine]\nmax_num_seqs = 1\nmax_num_batched_tokens = "
                                   "1\nlarge_max_num_seqs = 1\nlarge_max_num_batched_tokens = 1\n");
    return deploy(gpu, model, engine, cards);
}

static StepCost top_cost(const Deployment *deployment, StepShape shape, StepWork *work) {
    StepModel *model = step_model_new(deployment);
    StepCost cost;
    step_work(model, &shape, work);
    step_cost(model, work, gpu_clock_count(&deployment->gpu) - 1, &cost);
    step_model_free(model);
    return cost;
}

// Llama 3.1 8B reads 7.505e9 parameters in a step: all but its embedding table. At a batch of 100
// this card takes as long to multiply them as to read them.
Test(step, a_decode_step_matches_a_hand_calculation) {
    const Deployment deployment = bare_deployment("llama-3.1-8b", 1);
    StepWork work;
    const StepCost cost = top_cost(&deployment, decode(100), &work);
    const double time_s = sqrt(2) * 15.01e-3;
    assert_near(cost.time_s.fixed, time_s, 1e-4);
    assert_near(cost.active_j.fixed, 100 * time_s + 15.01e9 * 100e-12 + 1.501e12 * 1e-12, 1e-4);
    assert_near(cost.time_s.per_token, hypot(131072 / 1e12, 32 * 4 * 4096 / 100e12), 1e-9);
    cr_assert_eq(cost.time_s.per_edge_token[EDGE_WINDOW], 0);
}

Test(step, two_cards_halve_the_matrices_and_pay_for_their_all_reduces) {
    const Deployment deployment = bare_deployment("llama-3.1-8b", 2);
    StepWork work;
    const double link_s = 64 * 100 * 4096 * 2 / 100e9;
    assert_near(top_cost(&deployment, decode(100), &work).time_s.fixed,
                sqrt(2) * 15.01e-3 / 2 + link_s, 1e-4);
}

// Mixtral has 45.1e9 parameters in its experts, and reads 1.475e9 others.
Test(step, a_mixture_reads_the_experts_that_its_tokens_reach) {
    const Deployment deployment = bare_deployment("mixtral-8x7b", 1);
    StepWork work;
    top_cost(&deployment, decode(1), &work);
    assert_near(work.weight_bytes, 2 * (1.475e9 + 45.1e9 / 4), 1e-3);
    top_cost(&deployment, decode(2), &work);
    assert_near(work.weight_bytes, 2 * (1.475e9 + 45.1e9 * 7 / 16), 1e-3);
    top_cost(&deployment, decode(500), &work);
    assert_near(work.weight_bytes, 2 * (1.475e9 + 45.1e9), 1e-3);
}

Test(step, windowed_layers_and_an_fp8_cache_change_the_cost_of_context) {
    Deployment deployment = bare_deployment("gemma-3-12b", 1);
    StepWork work;
    const Affine time_s = top_cost(&deployment, decode(1), &work).time_s;
    assert_near(time_s.per_edge_token[EDGE_WINDOW] / time_s.per_token, 40.0 / 8, 1e-9);
    deployment.kv_format = KV_FORMAT_FP8;
    assert_near(top_cost(&deployment, decode(1), &work).time_s.per_token, time_s.per_token / 2,
                1e-3);
}

Test(step, a_slow_host_hides_the_card) {
    Deployment deployment = bare_deployment("llama-3.1-8b", 1);
    deployment.engine.layer_s = 3e-3;
    StepWork work;
    assert_near(top_cost(&deployment, decode(1), &work).time_s.fixed, 32 * 3e-3, 1e-3);
}
