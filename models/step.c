// docs/model.md gives these formulas in one place.
//
// Power rises with the clock because no time here grows with it or shrinks faster than 1 / clock,
// while every power is multiplied by the clock or is paid for the whole step.
#include "models/step_model.h"

#include <math.h>
#include <stdlib.h>

StepModel *step_model_new(const Deployment *deployment) {
    const Gpu *gpu = &deployment->gpu;
    StepModel *model = step_model_build(deployment, gpu_clock_count(gpu));
    for (int32_t clock = 0; clock < gpu_clock_count(gpu); clock++)
        model->ladder[clock] = step_clock_terms(model, gpu, gpu_clock_mhz(gpu, clock));
    return model;
}

StepModel *step_model_new_without_ladder(const Deployment *deployment) {
    return step_model_build(deployment, 0);
}

void step_model_free(StepModel *model) {
    free(model);
}

// Reading and arithmetic overlap, but not perfectly.
static inline double overlap(const StepModel *model, double a, double b) {
    const double longer = a > b ? a : b;
    return longer + model->overlap_loss * (sqrt(a * a + b * b) - longer);
}

// The host and the card overlap too: this is a little more than the larger of the two.
static inline double host_overlap(double a, double b) {
    return sqrt(sqrt(a * a * a * a + b * b * b * b));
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
    const double read_s = costs->cache_bytes * model->cache_byte_s;
    *seconds = overlap(model, read_s * read_slowdown(slowdown, gpu->kv_knee),
                       costs->decode_flops * model->attention_flop_s * slowdown);
    *joules = (terms->work_w + model->busy_w) * *seconds +
              costs->cache_bytes * model->cache_energy * terms->byte_j +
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
        .small_w = gpu->wait_w * squared / slowdown,
        .wait_w = gpu->wait_w * gpu->link_power_share * squared / slowdown,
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
    work->other_math_s += model->padding.math_s * missed + model->foreign.math_s * tokens;
    work->imbalance = used > 0 ? model->read_imbalance * sqrt(missed / used) : 0;
    work->link_s += model->exchange_s * tokens + model->math_imbalance * work->expert_math_s;
    work->stream_s += model->dispatch_bytes * tokens * model->stream_byte_s;
    work->host_s += model->experts_host_s * used;
    work->moved_bytes +=
        model->experts.energy_bytes * used + model->dispatch_bytes * tokens * model->stream_energy;
    work->math_j += model->experts.math_j * tokens + model->padding.math_j * missed +
                    model->foreign.math_j * tokens;
}

static void add_recurrence(const StepModel *model, double tokens, double sequences,
                           StepWork *work) {
    const double flops = model->recurrent_flops * tokens;
    work->flops += flops;
    work->other_math_s += flops * model->recurrent_flop_s;
    work->math_j += flops * model->flop_j;
    work->stream_s += model->state_s * sequences;
    work->moved_bytes += model->state_bytes * model->cache_energy * sequences;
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
        .kernels_s = model->kernels_s,
        .link_s = model->link_s + model->token_link_s * tokens,
        .host_s = model->host_s + model->sequence_host_s * sequences +
                  model->prompt_host_s * prompts + (shape->prompts ? model->launch_host_s : 0),
        .sync_s = model->sync_s + model->sequence_sync_s * sequences,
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
    const double experts_s = work->expert_read_s > 0 ? overlap(model, work->expert_read_s * read,
                                                               work->expert_math_s * math)
                                                     : 0;
    const double work_s = overlap(model, work->dense_read_s * read, work->dense_math_s * math) +
                          experts_s + work->other_math_s * math + work->stream_s * read;
    const double small_s = work->kernels_s * terms->gap_slowdown;
    const double wait_s = work->link_s * terms->gap_slowdown + experts_s * work->imbalance;
    const double context_s = work->fixed_context * terms->context_s.fixed;
    const double time_s =
        host_overlap(work_s + small_s + wait_s + context_s, work->host_s) + work->sync_s;
    const double active_j =
        terms->work_w * work_s + terms->small_w * small_s + terms->wait_w * wait_s +
        model->busy_w * (time_s - context_s) + terms->byte_j * work->moved_bytes +
        terms->voltage_squared * work->math_j + work->fixed_context * terms->context_j.fixed;
    cost->time_s = stretched(time_s, &terms->context_s, stretch);
    cost->active_j = stretched(active_j, &terms->context_j, stretch);
}

void step_cost(const StepModel *model, const StepWork *work, int32_t clock, StepCost *cost) {
    step_cost_with(model, work, &model->ladder[clock], cost);
}
