// docs/model.md gives these formulas in one place.
//
// Power rises with the clock because no time here grows with it or shrinks faster than 1 / clock,
// while every power is multiplied by the clock or is paid for the whole step.
#include "models/step.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

// Matrices that are read once for a step and multiplied once for each token.
typedef struct {
    double bytes, read_s, energy_bytes; // to read them all
    double flops, math_s, math_j;       // for one token
} Matrices;

struct StepModel {
    Matrices dense, head, experts, padding;
    double log_expert_missed, routing_skew, imbalance;
    ContextCosts whole, edges[EDGE_COUNT]; // with every pass over the cache, and every draft
    double sequence_context, score_bytes, attention_flop_s, flop_j;
    double state_bytes, state_s, recurrent_flops;
    double token_bytes, sample_bytes, stream_byte_s, stream_energy;
    double gap_s, token_gap_s;
    double sync_s, host_s, sequence_host_s, prompt_host_s, launch_host_s, experts_host_s;
    double busy_w, prompt_stretch, decode_stretch;
    ClockTerms ladder[];
};

static double format_speedup(const Gpu *gpu, WeightFormat format) {
    const double speedups[WEIGHT_FORMAT_COUNT] = {[FORMAT_NONE] = 1,
                                                  [FORMAT_FP8] = gpu->fp8_speedup,
                                                  [FORMAT_INT8] = gpu->int8_speedup,
                                                  [FORMAT_INT4] = 1, // unpacked to 16 bits
                                                  [FORMAT_MXFP4] = gpu->fp4_speedup,
                                                  [FORMAT_NVFP4] = gpu->nvfp4_speedup};
    return speedups[format];
}

typedef struct {
    PartWeights weights;
    WeightFormat format;
    double read_efficiency, math_efficiency;
} MatrixKind;

static void add_matrices(Matrices *sum, const Gpu *gpu, MatrixKind kind) {
    if (kind.weights.stored == 0)
        return;
    const FormatKernels kernels =
        kind.format == FORMAT_NONE
            ? (FormatKernels){1, 1, 1}
            : gpu->formats[kind.format == FORMAT_NVFP4 ? FORMAT_MXFP4 : kind.format];
    const double bytes = kind.weights.bytes, flops = 2 * kind.weights.multiplied;
    const double bf16_flops = flops / format_speedup(gpu, kind.format);
    sum->bytes += bytes;
    sum->read_s +=
        bytes / (gpu->bandwidth_bytes_per_s * fmin(1, kind.read_efficiency * kernels.read_speed));
    sum->energy_bytes += bytes * kernels.byte_energy;
    sum->flops += flops;
    sum->math_s += bf16_flops / (1e12 * gpu->dense_bf16_tflops *
                                 fmin(1, kind.math_efficiency * kernels.math_speed));
    sum->math_j += bf16_flops * 1e-12 * gpu->flop_pj;
}

static void add_dense(Matrices *sum, const Gpu *gpu, PartWeights weights, WeightFormat format) {
    add_matrices(sum, gpu,
                 (MatrixKind){weights, format, gpu->weight_efficiency, gpu->matmul_efficiency});
}

static void set_matrices(StepModel *model, const Deployment *deployment, const LayerCosts *costs) {
    const Gpu *gpu = &deployment->gpu;
    for (int i = 0; i < WEIGHT_FORMAT_COUNT; i++) {
        const WeightFormat format = (WeightFormat)i;
        for (int part = 0; part < PART_EXPERTS; part++)
            add_dense(&model->dense, gpu, costs->weights[part][format], format);
        add_matrices(&model->experts, gpu,
                     (MatrixKind){costs->weights[PART_EXPERTS][format], format,
                                  gpu->expert_read_efficiency, gpu->expert_efficiency});
    }
    add_dense(&model->head, gpu, costs->weights[PART_SMALL][FORMAT_NONE], FORMAT_NONE);
    add_dense(&model->head, gpu, costs->weights[PART_HEAD][FORMAT_NONE], FORMAT_NONE);
    if (deployment->llm.has_fp8_blocks) {
        const double rows = costs->weights[PART_EXPERTS][FORMAT_FP8].stored * gpu->padded_rows;
        add_dense(&model->padding, gpu, (PartWeights){rows, rows, rows}, FORMAT_FP8);
        model->padding.math_j *= gpu->padded_row_energy;
    }
}

// The busiest of N cards lies about sqrt(2 ln N) standard deviations above the mean.
static void set_routing(StepModel *model, const Deployment *deployment) {
    const Llm *llm = &deployment->llm;
    const double cards = (double)deployment_expert_cards(deployment);
    if (!llm->experts)
        return;
    model->log_expert_missed = log(fmax(1 - llm_expert_share(llm), 1e-300));
    model->routing_skew = deployment->gpu.routing_skew;
    model->imbalance =
        deployment->gpu.expert_imbalance * sqrt(2 * log(cards) * cards / (double)llm->experts);
}

// Verifying drafts reads the context once, and multiplies it for each of them too.
static ContextCosts as_run(ContextCosts costs, double passes, int32_t drafts) {
    costs.cache_bytes *= passes;
    costs.decode_flops *= 1 + drafts;
    return costs;
}

static void set_attention(StepModel *model, const Deployment *deployment, const LayerCosts *costs) {
    const Llm *llm = &deployment->llm;
    const double passes =
        1 + deployment->engine.kv_copies * (double)llm->heads / (double)llm->kv_heads;
    model->whole = as_run(costs->whole, passes, deployment->drafts);
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        model->edges[edge] = as_run(costs->edges[edge], passes, deployment->drafts);
    model->sequence_context = deployment->gpu.sequence_tokens / passes;
    model->score_bytes = deployment->engine.score_bytes;
    model->attention_flop_s =
        1e-12 / (deployment->gpu.dense_bf16_tflops * deployment->gpu.attention_efficiency);
    model->flop_j = 1e-12 * deployment->gpu.flop_pj;
}

// A sequence's state is read once, and written after its own token and after each draft.
static void set_recurrence(StepModel *model, const Deployment *deployment,
                           const LayerCosts *costs) {
    const Gpu *gpu = &deployment->gpu;
    model->state_bytes = costs->cache.state_bytes * (2 + deployment->drafts);
    model->state_s = model->state_bytes / (gpu->bandwidth_bytes_per_s * gpu->kv_efficiency);
    model->recurrent_flops = costs->recurrent_flops;
}

// Norms, residual sums, dispatch and sampling are repeated on every card.
static void set_streams(StepModel *model, const Deployment *deployment, const LayerCosts *costs) {
    const Gpu *gpu = &deployment->gpu;
    const Llm *llm = &deployment->llm;
    const double per_value =
        costs->layers.all * (gpu->activation_bytes + deployment->engine.unfused_bytes) +
        costs->layers.experts * (double)llm->experts_per_token * gpu->dispatch_bytes;
    model->token_bytes = (double)llm->hidden * per_value;
    model->sample_bytes = costs->stage_share * (double)llm->vocab * gpu->sampler_bytes;
    model->stream_byte_s = 1 / gpu->bandwidth_bytes_per_s;
    model->stream_energy = gpu->stream_energy;
}

static void set_gaps(StepModel *model, const Deployment *deployment, const LayerCounts *layers) {
    const Gpu *gpu = &deployment->gpu;
    const double cards = (double)deployment->tensor_parallel_size, all_reduces = 2 * layers->all;
    const double ring_bytes = 2 * (double)deployment->llm.hidden * 2 * (cards - 1) / cards;
    model->gap_s = layers->all * gpu->layer_s + layers->qk_norm * gpu->qk_norm_s +
                   layers->experts * gpu->moe_layer_s +
                   all_reduces * gpu->all_reduce_s * log2(cards);
    model->token_gap_s = all_reduces * ring_bytes / (gpu->link_bytes_per_s * gpu->link_efficiency);
}

static void set_host(StepModel *model, const Deployment *deployment, const LayerCounts *layers) {
    const Engine *engine = &deployment->engine;
    const double slowdown = deployment->gpu.host_slowdown;
    const double experts = layers->experts * (double)deployment->llm.experts;
    const double routes = layers->experts * (double)deployment->llm.experts_per_token;
    model->sync_s = slowdown * engine->sync_s;
    model->host_s =
        slowdown * (engine->step_s + layers->all * engine->layer_s + routes * engine->route_s);
    model->sequence_host_s = slowdown * engine->sequence_s;
    model->prompt_host_s = slowdown * engine->prompt_s;
    model->launch_host_s = slowdown * layers->all * engine->prompt_layer_s;
    model->experts_host_s = slowdown * experts * engine->used_expert_s;
}

static StepModel *model_new(const Deployment *deployment, int32_t clocks) {
    StepModel *model = memory_new(1, sizeof(StepModel) + (size_t)clocks * sizeof(ClockTerms));
    const LayerCosts costs = deployment_layer_costs(deployment);
    set_matrices(model, deployment, &costs);
    set_routing(model, deployment);
    set_attention(model, deployment, &costs);
    set_recurrence(model, deployment, &costs);
    set_streams(model, deployment, &costs);
    set_gaps(model, deployment, &costs.layers);
    set_host(model, deployment, &costs.layers);
    model->busy_w = deployment->gpu.busy_w;
    model->prompt_stretch = 1 + deployment->prompt_stretch;
    model->decode_stretch = 1 + deployment->decode_stretch;
    for (int32_t clock = 0; clock < clocks; clock++)
        model->ladder[clock] =
            step_clock_terms(model, &deployment->gpu, gpu_clock_mhz(&deployment->gpu, clock));
    return model;
}

StepModel *step_model_new(const Deployment *deployment) {
    return model_new(deployment, gpu_clock_count(&deployment->gpu));
}

StepModel *step_model_new_without_ladder(const Deployment *deployment) {
    return model_new(deployment, 0);
}

void step_model_free(StepModel *model) {
    free(model);
}

// Reading and arithmetic overlap, but not perfectly.
static inline double overlap(double a, double b) {
    return sqrt(a * a + b * b);
}

// The host and the card overlap better: this is nearer the larger of the two.
static inline double close_overlap(double a, double b) {
    return sqrt(overlap(a * a, b * b));
}

static double read_slowdown(double slowdown, double knee) {
    const double cube = knee * knee * knee;
    return cbrt((1 + cube * slowdown * slowdown * slowdown) / (1 + cube));
}

// Sets the time and energy of one token of context, and adds them to the terms' fixed parts.
static void price_context(const StepModel *model, const Gpu *gpu, const ContextCosts *costs,
                          ClockTerms *terms, double *seconds, double *joules) {
    if (costs->cache_bytes == 0)
        return;
    const double slowdown = terms->math_slowdown;
    const double read_s = costs->cache_bytes / (gpu->bandwidth_bytes_per_s * gpu->kv_efficiency);
    *seconds = overlap(read_s * read_slowdown(slowdown, gpu->kv_knee),
                       costs->decode_flops * model->attention_flop_s * slowdown);
    *joules = (terms->work_w + model->busy_w) * *seconds + costs->cache_bytes * terms->byte_j +
              costs->decode_flops * model->flop_j * terms->voltage_squared;
    terms->context_s.fixed += *seconds;
    terms->context_j.fixed += *joules;
}

ClockTerms step_clock_terms(const StepModel *model, const Gpu *gpu, double mhz) {
    const double slowdown = gpu->max_clock_mhz / mhz, voltage = gpu_voltage(gpu, mhz);
    const double squared = voltage * voltage;
    ClockTerms terms = {
        .math_slowdown = slowdown,
        .read_slowdown = read_slowdown(slowdown, gpu->weight_knee),
        .gap_slowdown = 1 + gpu->layer_clock_share * (slowdown - 1),
        .voltage_squared = squared,
        .work_w = gpu->work_w * squared / slowdown,
        .wait_w = gpu->wait_w * squared / slowdown,
        .byte_j = 1e-12 * gpu->byte_pj * (1 - gpu->byte_core_share * (1 - squared)),
    };
    price_context(model, gpu, &model->whole, &terms, &terms.context_s.per_token,
                  &terms.context_j.per_token);
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        price_context(model, gpu, &model->edges[edge], &terms,
                      &terms.context_s.per_edge_token[edge], &terms.context_j.per_edge_token[edge]);
    return terms;
}

static void add_experts(const StepModel *model, double tokens, StepWork *work) {
    const double missed = exp(model->log_expert_missed * pow(tokens, model->routing_skew));
    const double used = 1 - missed;
    work->weight_bytes += model->experts.bytes * used;
    work->flops += model->experts.flops * tokens;
    work->expert_read_s = model->experts.read_s * used;
    work->expert_math_s = model->experts.math_s * tokens;
    work->other_math_s += model->padding.math_s * missed;
    work->imbalance = used > 0 ? model->imbalance * sqrt(missed / used) : 0;
    work->host_s += model->experts_host_s * used;
    work->moved_bytes += model->experts.energy_bytes * used;
    work->math_j += model->experts.math_j * tokens + model->padding.math_j * missed;
}

static void add_recurrence(const StepModel *model, double tokens, double sequences,
                           StepWork *work) {
    const double flops = model->recurrent_flops * tokens;
    work->flops += flops;
    work->other_math_s += flops * model->attention_flop_s;
    work->math_j += flops * model->flop_j;
    work->stream_s += model->state_s * sequences;
    work->moved_bytes += model->state_bytes * sequences;
}

void step_work(const StepModel *model, const StepShape *shape, StepWork *work) {
    const double tokens = (double)shape->tokens, sequences = (double)shape->sequences;
    const double sampled = (double)shape->sampled_tokens, prompts = (double)shape->prompts;
    double attention_flops = model->whole.pair_flops * shape->attention_pairs;
    double scores = model->whole.pair_scores * shape->attention_pairs;
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        attention_flops += model->edges[edge].pair_flops * shape->edge_pairs[edge];
        scores += model->edges[edge].pair_scores * shape->edge_pairs[edge];
    }
    const double stream_bytes =
        model->token_bytes * tokens + model->sample_bytes * sampled + model->score_bytes * scores;
    *work = (StepWork){
        .weight_bytes = model->dense.bytes + model->head.bytes,
        .flops = model->dense.flops * tokens + model->head.flops * sampled + attention_flops,
        .dense_read_s = model->dense.read_s + model->head.read_s,
        .dense_math_s = model->dense.math_s * tokens + model->head.math_s * sampled,
        .other_math_s = attention_flops * model->attention_flop_s,
        .stream_s = stream_bytes * model->stream_byte_s,
        .gap_s = model->gap_s + model->token_gap_s * tokens,
        .host_s = model->host_s + model->sequence_host_s * sequences +
                  model->prompt_host_s * prompts + (shape->prompts ? model->launch_host_s : 0),
        .fixed_context = model->sequence_context * sequences,
        .moved_bytes = model->dense.energy_bytes + model->head.energy_bytes +
                       stream_bytes * model->stream_energy,
        .math_j = model->dense.math_j * tokens + model->head.math_j * sampled +
                  attention_flops * model->flop_j,
        .stretch = shape->prompts ? model->prompt_stretch : model->decode_stretch,
    };
    if (model->experts.bytes > 0)
        add_experts(model, shape->expert_tokens ? (double)shape->expert_tokens : tokens, work);
    if (model->state_bytes > 0)
        add_recurrence(model, tokens, sequences, work);
}

static inline Affine stretched(double fixed, const Affine *context, double stretch) {
    Affine figure = {.fixed = fixed * stretch, .per_token = context->per_token * stretch};
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        figure.per_edge_token[edge] = context->per_edge_token[edge] * stretch;
    return figure;
}

void step_cost_with(const StepModel *model, const StepWork *work, const ClockTerms *terms,
                    StepCost *cost) {
    const double read = terms->read_slowdown, math = terms->math_slowdown, stretch = work->stretch;
    const double experts_s = work->expert_read_s > 0
                                 ? overlap(work->expert_read_s * read, work->expert_math_s * math)
                                 : 0;
    const double work_s = overlap(work->dense_read_s * read, work->dense_math_s * math) +
                          experts_s + work->other_math_s * math + work->stream_s * read;
    const double wait_s = work->gap_s * terms->gap_slowdown + experts_s * work->imbalance;
    const double context_s = work->fixed_context * terms->context_s.fixed;
    const double time_s = close_overlap(work_s + wait_s + context_s, work->host_s) + model->sync_s;
    const double active_j =
        terms->work_w * work_s + terms->wait_w * wait_s + model->busy_w * (time_s - context_s) +
        terms->byte_j * work->moved_bytes + terms->voltage_squared * work->math_j +
        work->fixed_context * terms->context_j.fixed;
    cost->time_s = stretched(time_s, &terms->context_s, stretch);
    cost->active_j = stretched(active_j, &terms->context_j, stretch);
}

void step_cost(const StepModel *model, const StepWork *work, int32_t clock, StepCost *cost) {
    step_cost_with(model, work, &model->ladder[clock], cost);
}
