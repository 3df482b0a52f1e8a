#include "studies/calibration/fit/step_profile.h"

#include "base/memory.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_roots.h>
#include <math.h>

void step_profile_add(StepProfile *profile, const StepShape *shape, double context,
                      const double *edge_contexts, double steps) {
    const double size = BINS_PER_OCTAVE * log2((double)GREATER(shape->tokens, 1));
    StepBin *bin = &profile->bins[shape->prompts ? STEPS_PROMPT : STEPS_DECODE]
                                 [LESSER((int)size, BINS_PER_KIND - 1)];
    bin->steps += steps;
    bin->tokens += steps * (double)shape->tokens;
    bin->sequences += steps * (double)shape->sequences;
    bin->prompts += steps * (double)shape->prompts;
    bin->sampled_tokens += steps * (double)shape->sampled_tokens;
    bin->attention_pairs += steps * shape->attention_pairs;
    bin->expert_tokens +=
        steps * (double)(shape->expert_tokens ? shape->expert_tokens : shape->tokens);
    bin->context += steps * context;
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        bin->edge_pairs[edge] += steps * shape->edge_pairs[edge];
        bin->edge_contexts[edge] += steps * edge_contexts[edge];
    }
}

double step_profile_mean_context(const StepProfile *profile) {
    double context = 0, sequences = 0;
    for (int kind = 0; kind < STEP_KIND_COUNT; kind++) {
        for (int i = 0; i < BINS_PER_KIND; i++) {
            context += profile->bins[kind][i].context;
            sequences += profile->bins[kind][i].sequences;
        }
    }
    return sequences > 0 ? context / sequences : NAN;
}

// Of the time that the steps of one kind take.
static const double negligible_share = 0.02;

// A bin's mean step, and the limits that it runs under.
typedef struct {
    const Gpu *gpu;
    StepModel *model;
    double cap_w, lock_mhz, lock_idle_w;
    ClockTerms lock_terms;
    double idle_j; // of the steps priced so far
    StepWork work;
    double context, edge_contexts[EDGE_COUNT];
} Pricer;

static void take_mean_step(Pricer *pricer, const StepBin *bin) {
    StepShape shape = {.tokens = llround(bin->tokens / bin->steps),
                       .sequences = llround(bin->sequences / bin->steps),
                       .prompts = llround(bin->prompts / bin->steps),
                       .sampled_tokens = llround(bin->sampled_tokens / bin->steps),
                       .attention_pairs = bin->attention_pairs / bin->steps,
                       .expert_tokens = llround(bin->expert_tokens / bin->steps)};
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        shape.edge_pairs[edge] = bin->edge_pairs[edge] / bin->steps;
        pricer->edge_contexts[edge] = bin->edge_contexts[edge] / bin->steps;
    }
    step_work(pricer->model, &shape, &pricer->work);
    pricer->context = bin->context / bin->steps;
}

static double value_of(const Pricer *pricer, Affine figure) {
    return affine_at(&figure, pricer->context, pricer->edge_contexts);
}

static double idle_at(const Pricer *pricer, double mhz) {
    return mhz == pricer->lock_mhz ? pricer->lock_idle_w : gpu_idle_w(pricer->gpu, mhz);
}

static StepTotals step_at(const Pricer *pricer, double mhz) {
    const bool is_lock = mhz == pricer->lock_mhz;
    const ClockTerms terms =
        is_lock ? pricer->lock_terms : step_clock_terms(pricer->model, pricer->gpu, mhz);
    StepCost cost;
    step_cost_with(pricer->model, &pricer->work, &terms, &cost);
    const double time_s = value_of(pricer, cost.time_s);
    const double idle_w = idle_at(pricer, mhz);
    return (StepTotals){time_s, idle_w + value_of(pricer, cost.active_j) / time_s, mhz};
}

static double excess_w(double mhz, void *context) {
    const Pricer *pricer = context;
    return step_at(pricer, mhz).power_w - pricer->cap_w;
}

static double clock_at_cap(Pricer *pricer, double lowest_mhz) {
    gsl_function excess = {excess_w, pricer};
    gsl_root_fsolver *solver = memory_checked(gsl_root_fsolver_alloc(gsl_root_fsolver_brent));
    gsl_root_fsolver_set(solver, &excess, lowest_mhz, pricer->lock_mhz);
    double mhz = pricer->lock_mhz;
    for (int i = 0; i < 50; i++) {
        const double last_mhz = mhz;
        gsl_root_fsolver_iterate(solver);
        mhz = gsl_root_fsolver_root(solver);
        if (i > 1 && gsl_root_test_delta(mhz, last_mhz, 0, 1e-7) == GSL_SUCCESS)
            break;
    }
    gsl_root_fsolver_free(solver);
    return mhz;
}

static StepTotals step_within_cap(Pricer *pricer) {
    const StepTotals uncapped = step_at(pricer, pricer->lock_mhz);
    if (!(uncapped.power_w > pricer->cap_w))
        return uncapped;
    const StepTotals slowest = step_at(pricer, gpu_clock_mhz(pricer->gpu, 0));
    return slowest.power_w < pricer->cap_w
               ? step_at(pricer, clock_at_cap(pricer, slowest.clock_mhz))
               : slowest;
}

static StepTotals price_kind(Pricer *pricer, const StepBin *bins) {
    double time_s = 0, energy_j = 0, megacycles = 0;
    for (const StepBin *bin = bins; bin < bins + BINS_PER_KIND; bin++) {
        if (bin->steps == 0)
            continue;
        take_mean_step(pricer, bin);
        const StepTotals step = step_within_cap(pricer);
        time_s += bin->steps * step.time_s;
        energy_j += bin->steps * step.time_s * step.power_w;
        pricer->idle_j += bin->steps * step.time_s * idle_at(pricer, step.clock_mhz);
        megacycles += bin->steps * step.time_s * step.clock_mhz;
    }
    return time_s > 0 ? (StepTotals){time_s, energy_j / time_s, megacycles / time_s}
                      : (StepTotals){0};
}

static Pricer pricer_new(const Deployment *deployment, double cap_w, double lock_mhz) {
    Pricer pricer = {.gpu = &deployment->gpu,
                     .model = step_model_new_without_ladder(deployment),
                     .cap_w = cap_w,
                     .lock_mhz = lock_mhz,
                     .lock_idle_w = gpu_idle_w(&deployment->gpu, lock_mhz)};
    pricer.lock_terms = step_clock_terms(pricer.model, pricer.gpu, lock_mhz);
    return pricer;
}

ProfilePrice step_profile_price(const StepProfile *profile, const Deployment *deployment,
                                double cap_w, double lock_mhz) {
    Pricer pricer = pricer_new(deployment, cap_w, lock_mhz);
    ProfilePrice price = {.idle_w = pricer.lock_idle_w};
    for (int kind = 0; kind < STEP_KIND_COUNT; kind++)
        price.kinds[kind] = price_kind(&pricer, profile->bins[kind]);
    const double busy_s = price.kinds[STEPS_PROMPT].time_s + price.kinds[STEPS_DECODE].time_s;
    price.floor_w = deployment->gpu.bare_idle_w;
    price.context_w = busy_s > 0 ? pricer.idle_j / busy_s - price.floor_w : 0;
    step_model_free(pricer.model);
    return price;
}

void step_profile_thin(StepProfile *profile, const Deployment *deployment) {
    Pricer pricer = pricer_new(deployment, INFINITY, deployment->gpu.max_clock_mhz);
    for (int kind = 0; kind < STEP_KIND_COUNT; kind++) {
        StepBin *bins = profile->bins[kind];
        double times_s[BINS_PER_KIND] = {0}, total_s = 0;
        for (int i = 0; i < BINS_PER_KIND; i++) {
            if (bins[i].steps == 0)
                continue;
            take_mean_step(&pricer, &bins[i]);
            times_s[i] = bins[i].steps * step_at(&pricer, pricer.lock_mhz).time_s;
            total_s += times_s[i];
        }
        for (int i = 0; i < BINS_PER_KIND; i++)
            if (times_s[i] < negligible_share * total_s)
                bins[i] = (StepBin){0};
    }
    step_model_free(pricer.model);
}
