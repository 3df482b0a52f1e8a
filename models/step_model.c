// A card's coefficients describe the kernels written for its architecture. An engine's factors say
// how its own choice of kernels compares, and its ageing how much slower its older releases were.
#include "models/step_model.h"

#include "base/memory.h"
#include "models/links.h"

#include <math.h>

typedef struct {
    double speedup; // of its arithmetic, over BF16
    double read_speed, math_speed, byte_energy;
} FormatKernels;

#define KERNELS(format, speedup)                                                                   \
    (FormatKernels) {                                                                              \
        speedup, gpu->format##_read_speed, gpu->format##_math_speed, gpu->format##_byte_energy     \
    }

static FormatKernels kernels_for(const Gpu *gpu, WeightFormat format) {
    switch (format) {
    case FORMAT_FP8:
        return KERNELS(fp8, gpu->fp8_speedup);
    case FORMAT_INT8:
        return KERNELS(int8, gpu->int8_speedup);
    case FORMAT_MXFP4:
        return KERNELS(mxfp4, gpu->fp4_speedup);
    case FORMAT_NVFP4: // a card without FP4 arithmetic unpacks it, as it does INT4
        return gpu->nvfp4_speedup > 1 ? KERNELS(nvfp4, gpu->nvfp4_speedup) : KERNELS(int4, 1);
    case FORMAT_INT4:
        return KERNELS(int4, 1);
    default:
        return (FormatKernels){1, 1, 1, 1};
    }
}

// Shares of the datasheet's rates, before the format's own.
typedef struct {
    double read, math;
} Efficiencies;

static void add_matrices(Matrices *sum, const Gpu *gpu, PartWeights weights, WeightFormat format,
                         Efficiencies reached) {
    if (weights.stored == 0)
        return;
    const FormatKernels kernels = kernels_for(gpu, format);
    const double flops = 2 * weights.multiplied, bf16_flops = flops / kernels.speedup;
    sum->bytes += weights.bytes;
    sum->read_s +=
        weights.bytes / (gpu->bandwidth_bytes_per_s * fmin(1, reached.read * kernels.read_speed));
    sum->energy_bytes += weights.bytes * kernels.byte_energy;
    sum->flops += flops;
    sum->math_s += bf16_flops / (gpu_peak_flops(gpu) * fmin(1, reached.math * kernels.math_speed));
    sum->math_j += bf16_flops * 1e-12 * gpu->flop_pj;
}

static Efficiencies dense_efficiencies(const Deployment *deployment, WeightFormat format) {
    const Gpu *gpu = &deployment->gpu;
    const double speed = format == FORMAT_NONE ? 1 : 1 / deployment->engine.quantized_factor;
    return (Efficiencies){gpu->weight_efficiency * speed, gpu->matmul_efficiency * speed};
}

static bool keeps_experts_whole(const Deployment *deployment) {
    return deployment->is_expert_parallel || deployment->gpu.keeps_experts_whole;
}

static double expert_age_factor(const Deployment *deployment) {
    const Engine *engine = &deployment->engine;
    return engine_aged(engine, deployment->gpu.kernel_maturing * engine->expert_ageing);
}

// An expert that is sliced across cards leaves each a narrow matrix, which runs less well.
static Efficiencies expert_efficiencies(const Deployment *deployment) {
    const Gpu *gpu = &deployment->gpu;
    const Engine *engine = &deployment->engine;
    const double slices =
        keeps_experts_whole(deployment) ? 1 : (double)deployment_expert_cards(deployment);
    const double width = fmax((double)deployment->llm.expert_ffn / slices, 1);
    const double slower = expert_age_factor(deployment) * (1 + gpu->expert_tile / width);
    return (Efficiencies){gpu->expert_read_efficiency / (slower * engine->expert_read_factor),
                          gpu->expert_efficiency / (slower * engine->expert_math_factor)};
}

static void set_matrices(StepModel *model, const Deployment *deployment, const LayerCosts *costs) {
    const Gpu *gpu = &deployment->gpu;
    const Efficiencies plain = dense_efficiencies(deployment, FORMAT_NONE);
    const Efficiencies routed = expert_efficiencies(deployment);
    for (int i = 0; i < WEIGHT_FORMAT_COUNT; i++) {
        const WeightFormat format = (WeightFormat)i;
        for (int part = 0; part < PART_EXPERTS; part++)
            add_matrices(&model->dense, gpu, costs->weights[part][format], format,
                         dense_efficiencies(deployment, format));
        add_matrices(&model->experts, gpu, costs->weights[PART_EXPERTS][format], format, routed);
    }
    add_matrices(&model->head, gpu, costs->weights[PART_SMALL][FORMAT_NONE], FORMAT_NONE, plain);
    add_matrices(&model->head, gpu, costs->weights[PART_HEAD][FORMAT_NONE], FORMAT_NONE, plain);
    model->overlap_loss = gpu->overlap_loss;
}

// Some releases size the rows of whole FP8 experts for the worst case, and compute them all: a
// block of empty rows for each expert, and a row for every token's every expert on any card. A card
// with FP4 arithmetic has another kernel for experts that are routed by sigmoid scores.
static void set_padding(StepModel *model, const Deployment *deployment, const LayerCosts *costs) {
    const Gpu *gpu = &deployment->gpu;
    const Llm *llm = &deployment->llm;
    if (!deployment->engine.pads_experts || !llm->has_fp8_blocks ||
        !keeps_experts_whole(deployment) || (llm->has_sigmoid_routing && gpu->nvfp4_speedup > 1))
        return;
    const PartWeights experts = costs->weights[PART_EXPERTS][FORMAT_FP8];
    const Efficiencies plain = dense_efficiencies(deployment, FORMAT_NONE);
    const double empty = experts.stored * gpu->padded_rows;
    const double foreign =
        experts.multiplied * gpu->foreign_rows * (double)(deployment_expert_cards(deployment) - 1);
    add_matrices(&model->padding, gpu, (PartWeights){empty, empty, empty}, FORMAT_FP8, plain);
    add_matrices(&model->foreign, gpu, (PartWeights){foreign, foreign, foreign}, FORMAT_FP8, plain);
    model->padding.math_j *= gpu->padded_row_energy;
    model->foreign.math_j *= gpu->padded_row_energy;
}

// The busiest of N cards lies about sqrt(2 ln N) standard deviations above the mean.
static void set_routing(StepModel *model, const Deployment *deployment, const LayerCounts *layers) {
    const Gpu *gpu = &deployment->gpu;
    const Llm *llm = &deployment->llm;
    if (!llm->experts)
        return;
    const double sharers =
        keeps_experts_whole(deployment) ? (double)deployment_expert_cards(deployment) : 1;
    const double busiest = sqrt(2 * log(sharers) * sharers / (double)llm->experts);
    model->log_expert_missed = log(fmax(1 - llm_expert_share(llm), 1e-300));
    model->routing_skew = gpu->routing_skew;
    model->read_imbalance = gpu->expert_imbalance * busiest;
    model->math_imbalance = gpu->expert_popularity * busiest;
    const double repeated = deployment->engine.dispatch_repeat;
    model->dispatch_bytes = layers->experts * (double)(llm->experts_per_token * llm->hidden) *
                            gpu->dispatch_bytes * (repeated + (1 - repeated) / sharers);
}

// Verifying drafts reads the context once, and multiplies it for each of them too.
static ContextCosts as_run(ContextCosts costs, double passes, int32_t drafts) {
    costs.cache_bytes *= passes;
    costs.decode_flops *= 1 + drafts;
    return costs;
}

static void set_attention(StepModel *model, const Deployment *deployment, const LayerCosts *costs) {
    const Gpu *gpu = &deployment->gpu;
    const Engine *engine = &deployment->engine;
    const Llm *llm = &deployment->llm;
    const double passes = 1 + engine->kv_copies * (double)llm->heads / (double)llm->kv_heads;
    const double speed = deployment_kv_format(deployment) == KV_FORMAT_FP8 ? gpu->fp8_kv_speed : 1;
    model->whole = as_run(costs->whole, passes, deployment->drafts);
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        model->edges[edge] = as_run(costs->edges[edge], passes, deployment->drafts);
    model->sequence_context = gpu->sequence_tokens / passes;
    model->score_bytes = engine->score_bytes;
    model->cache_byte_s = 1 / (gpu->bandwidth_bytes_per_s * fmin(1, gpu->kv_efficiency * speed));
    model->attention_flop_s = 1 / (gpu_peak_flops(gpu) * gpu->attention_efficiency);
    model->cache_energy = gpu->cache_energy;
    model->flop_j = 1e-12 * gpu->flop_pj;
}

// A sequence's state is read once, and written after its own token and after each draft.
static void set_recurrence(StepModel *model, const Deployment *deployment,
                           const LayerCosts *costs) {
    const Gpu *gpu = &deployment->gpu;
    const double slower = expert_age_factor(deployment);
    model->state_bytes = costs->cache.state_bytes * (2 + deployment->drafts);
    model->state_s =
        slower * model->state_bytes / (gpu->bandwidth_bytes_per_s * gpu->state_efficiency);
    model->recurrent_flops = costs->recurrent_flops;
    model->recurrent_flop_s = slower / (gpu_peak_flops(gpu) * gpu->scan_efficiency);
}

static double sampling_factor(const Deployment *deployment) {
    return deployment->sampling == SAMPLING_GREEDY  ? deployment->engine.greedy_sampling
           : deployment->sampling == SAMPLING_TOP_P ? deployment->engine.top_p_sampling
                                                    : 1;
}

// Norms, residual sums and sampling are repeated on every card.
static void set_streams(StepModel *model, const Deployment *deployment, const LayerCosts *costs) {
    const Gpu *gpu = &deployment->gpu;
    const Engine *engine = &deployment->engine;
    const Llm *llm = &deployment->llm;
    model->token_bytes = (double)llm->hidden * costs->layers.all *
                         (gpu->activation_bytes * engine->stream_factor + engine->unfused_bytes);
    model->dispatch_bytes *= engine->stream_factor;
    model->sample_bytes =
        costs->stage_share * (double)llm->vocab * gpu->sampler_bytes * sampling_factor(deployment);
    model->stream_byte_s = 1 / gpu->bandwidth_bytes_per_s;
    model->stream_energy = gpu->stream_energy;
}

// Where the card multiplies in the weights' own format, the activations are converted to it first.
static double quantizing_layers(const Deployment *deployment, const LayerCosts *costs) {
    double layers = 0;
    for (int i = 0; i < WEIGHT_FORMAT_COUNT; i++) {
        if (kernels_for(&deployment->gpu, (WeightFormat)i).speedup == 1)
            continue;
        layers += costs->weights[PART_ATTENTION][i].stored > 0 ? costs->layers.attention : 0;
        layers += costs->weights[PART_RECURRENT][i].stored > 0 ? costs->layers.recurrent : 0;
        layers += costs->weights[PART_DENSE][i].stored > 0 ? costs->layers.dense : 0;
        layers += costs->weights[PART_EXPERTS][i].stored > 0 ? costs->layers.experts : 0;
    }
    return layers / 2;
}

static void set_gaps(StepModel *model, const Deployment *deployment, const LayerCosts *costs) {
    const Gpu *gpu = &deployment->gpu;
    const Engine *engine = &deployment->engine;
    const LayerCounts *layers = &costs->layers;
    const double kernels_s =
        layers->all * gpu->layer_s + layers->qk_norm * gpu->qk_norm_s +
        layers->experts * gpu->moe_layer_s + layers->latent * gpu->latent_layer_s +
        layers->indexer * gpu->indexer_layer_s + layers->recurrent * gpu->recurrent_layer_s +
        quantizing_layers(deployment, costs) * gpu->quantize_s;
    const Exchange all_reduce = link_all_reduce(deployment), experts = link_to_experts(deployment),
                   stage = link_to_next_stage(deployment);
    model->kernels_s = kernels_s * engine->small_kernel_factor *
                       engine_aged(engine, gpu->kernel_maturing * engine->kernel_ageing);
    model->link_s =
        2 * layers->all * all_reduce.fixed_s + layers->experts * experts.fixed_s + stage.fixed_s;
    model->token_link_s = 2 * layers->all * all_reduce.token_s + stage.token_s;
    model->exchange_s = layers->experts * experts.token_s;
}

static void set_host(StepModel *model, const Deployment *deployment, const LayerCounts *layers) {
    const Engine *engine = &deployment->engine;
    const double slowdown =
        deployment->gpu.host_slowdown * engine_aged(engine, engine->host_ageing);
    const double experts = layers->experts * (double)deployment->llm.experts;
    const double routes = layers->experts * (double)deployment->llm.experts_per_token;
    // A head that drafts runs inside the served model's step, whose draft_time covers it.
    if (deployment->llm.fused_states)
        return;
    const double launch_s = slowdown * layers->all * engine->prompt_layer_s;
    model->sync_s = slowdown * (engine->sync_s + deployment->drafts * engine->draft_s);
    model->sequence_sync_s = slowdown * engine->sequence_sync_s;
    model->host_s =
        slowdown * (engine->step_s + layers->all * engine->layer_s + routes * engine->route_s) +
        (deployment->is_eager ? fmax(launch_s, layers->all * engine->eager_layer_s) : 0);
    model->sequence_host_s = slowdown * engine->sequence_s;
    model->prompt_host_s = slowdown * engine->prompt_s;
    model->launch_host_s = deployment->is_eager ? 0 : launch_s;
    model->experts_host_s = slowdown * experts * engine->used_expert_s;
}

StepModel *step_model_build(const Deployment *deployment, int32_t clocks) {
    StepModel *model = memory_new(1, sizeof(StepModel) + (size_t)clocks * sizeof(ClockTerms));
    const LayerCosts costs = deployment_layer_costs(deployment);
    set_matrices(model, deployment, &costs);
    set_padding(model, deployment, &costs);
    set_routing(model, deployment, &costs.layers);
    set_attention(model, deployment, &costs);
    set_recurrence(model, deployment, &costs);
    set_streams(model, deployment, &costs);
    set_gaps(model, deployment, &costs);
    set_host(model, deployment, &costs.layers);
    model->busy_w = deployment->gpu.busy_w;
    model->prompt_stretch = 1 + deployment->prompt_stretch;
    model->decode_stretch = 1 + deployment->decode_stretch;
    return model;
}
