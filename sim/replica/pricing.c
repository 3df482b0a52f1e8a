#include "sim/replica/pricing.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <stdlib.h>

enum { REMEMBERED_RATES = 4096 };

struct DecodeRates {
    int64_t key; // 0 when empty
    Ticks ticks, ticks_per_token;
    Energy active;
    int64_t active_per_token;
    Ticks ticks_per_edge_token[EDGE_COUNT];
    int64_t active_per_edge_token[EDGE_COUNT];
};

// A step that is being priced. Its work is the same at every clock, so it is found once, and not at
// all if the rates are remembered.
typedef struct {
    const Pricing *pricing;
    const Step *step;
    bool has_work;
    StepWork target, first_draft, later_draft;
} Quote;

void pricing_init(Pricing *pricing, const PoolConfig *pool) {
    const Gpu *gpu = &pool->deployment.gpu;
    pricing->model = step_model_new(&pool->deployment);
    pricing->draft = pool_has_drafter(pool) ? step_model_new(&pool->draft) : NULL;
    pricing->drafts = pool->drafts;
    pricing->has_edges = false;
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        pricing->has_edges |= pool->kv.edges[edge] > 0;
        pricing->draft_has_edge[edge] =
            layer_edge_tokens(&pool->draft.llm, (ContextEdge)edge) == pool->kv.edges[edge];
    }
    pricing->clock_count = gpu_clock_count(gpu);
    for (int32_t clock = 0; clock < pricing->clock_count; clock++) {
        const double mhz = gpu_clock_mhz(gpu, clock);
        pricing->mhz[clock] = (int32_t)(mhz + 0.5);
        pricing->idle_mw[clock] = milliwatts_from_w(gpu_idle_w(gpu, mhz));
    }
    pricing->decode_rates = NEW(DecodeRates, REMEMBERED_RATES);
}

void pricing_free(Pricing *pricing) {
    step_model_free(pricing->model);
    if (pricing->draft)
        step_model_free(pricing->draft);
    free(pricing->decode_rates);
}

// Sets each member in turn, since assigning a whole Step costs 4% of a replay.
void pricing_decode_step(const Pricing *pricing, int32_t decoders, int64_t context, Step *step) {
    step->shape = (StepShape){0};
    step->shape.tokens = step->shape.sampled_tokens = (int64_t)decoders * (1 + pricing->drafts);
    step->shape.sequences = step->decoders = decoders;
    step->context = context;
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        step->edge_contexts[edge] = step->edge_decoders[edge] = 0;
    step->prompt_tokens = 0;
    step->only_decodes = true;
}

// Other data-parallel ranks are taken to draft in the same proportion as this one.
static int64_t draft_expert_tokens(const StepShape *served, int64_t tokens) {
    return served->expert_tokens * tokens / GREATER(served->tokens, 1);
}

// The draft model reads the step's prompt tokens once, and then runs for each further draft.
static void find_work(Quote *quote) {
    const Pricing *pricing = quote->pricing;
    const Step *step = quote->step;
    step_work(pricing->model, &step->shape, &quote->target);
    quote->has_work = true;
    if (!pricing->draft)
        return;
    StepShape first = step->shape;
    first.tokens -= (int64_t)step->decoders * pricing->drafts;
    first.sampled_tokens -= (int64_t)step->decoders * pricing->drafts;
    first.expert_tokens = draft_expert_tokens(&step->shape, first.tokens);
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        if (!pricing->draft_has_edge[edge])
            first.edge_pairs[edge] = first.attention_pairs;
    step_work(pricing->draft, &first, &quote->first_draft);
    const int64_t each = GREATER(step->decoders, 1);
    step_work(pricing->draft,
              &(StepShape){.tokens = each,
                           .sequences = each,
                           .sampled_tokens = each,
                           .expert_tokens = draft_expert_tokens(&step->shape, each)},
              &quote->later_draft);
}

// The batch tracks only the served model's edges, so at any other a draft reads the whole context.
static void add_passes(const Pricing *pricing, const Affine *each, int32_t passes, Affine *sum) {
    sum->fixed += passes * each->fixed;
    sum->per_token += passes * each->per_token;
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        *(pricing->draft_has_edge[edge] ? &sum->per_edge_token[edge] : &sum->per_token) +=
            passes * each->per_edge_token[edge];
}

static void add_draft(const Pricing *pricing, const StepWork *work, int32_t clock, int32_t passes,
                      StepCost *sum) {
    StepCost cost;
    step_cost(pricing->draft, work, clock, &cost);
    add_passes(pricing, &cost.time_s, passes, &sum->time_s);
    add_passes(pricing, &cost.active_j, passes, &sum->active_j);
}

static void find_cost(Quote *quote, int32_t clock, StepCost *cost) {
    const Pricing *pricing = quote->pricing;
    if (!quote->has_work)
        find_work(quote);
    step_cost(pricing->model, &quote->target, clock, cost);
    if (!pricing->draft)
        return;
    add_draft(pricing, &quote->first_draft, clock, 1, cost);
    if (quote->step->decoders)
        add_draft(pricing, &quote->later_draft, clock, pricing->drafts - 1, cost);
}

static double value_at(const Affine *affine, const Quote *quote) {
    const Step *step = quote->step;
    double sum = affine->fixed + affine->per_token * (double)step->context;
    for (int edge = 0; quote->pricing->has_edges && edge < EDGE_COUNT; edge++)
        sum += affine->per_edge_token[edge] * (double)step->edge_contexts[edge];
    return sum;
}

static Price single_price(Quote *quote, int32_t clock) {
    StepCost cost;
    find_cost(quote, clock, &cost);
    const Ticks ticks = ticks_from_s(value_at(&cost.time_s, quote));
    return (Price){.ticks = GREATER(ticks, 1),
                   .active = energy_from_j(value_at(&cost.active_j, quote))};
}

static int64_t small_energy(double joules) {
    return (int64_t)energy_from_j(LESSER(joules, 1e3));
}

OUT_OF_LINE static void learn_rates(Quote *quote, int32_t clock, DecodeRates *rates) {
    StepCost cost;
    find_cost(quote, clock, &cost);
    rates->ticks = GREATER(ticks_from_s(cost.time_s.fixed), 1);
    rates->ticks_per_token = ticks_from_s(cost.time_s.per_token);
    rates->active = energy_from_j(cost.active_j.fixed);
    rates->active_per_token = small_energy(cost.active_j.per_token);
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        rates->ticks_per_edge_token[edge] = ticks_from_s(cost.time_s.per_edge_token[edge]);
        rates->active_per_edge_token[edge] = small_energy(cost.active_j.per_edge_token[edge]);
    }
}

static Ticks saturate(Int128 ticks) {
    return ticks > TICKS_LAST ? TICKS_LAST + 1 : (Ticks)ticks;
}

static inline Price decode_price(Quote *quote, int32_t clock) {
    const Step *step = quote->step;
    const int64_t key = (int64_t)step->decoders * MOST_CLOCKS + clock;
    DecodeRates *rates =
        &quote->pricing->decode_rates[(uint32_t)(step->decoders + 37 * clock) % REMEMBERED_RATES];
    if (rates->key != key) {
        learn_rates(quote, clock, rates);
        rates->key = key;
    }
    Int128 ticks = rates->ticks + (Int128)rates->ticks_per_token * step->context;
    Int128 ticks_growth = (Int128)rates->ticks_per_token * step->decoders;
    Energy active = rates->active + (Energy)rates->active_per_token * step->context;
    Energy active_growth = (Energy)rates->active_per_token * step->decoders;
    for (int edge = 0; quote->pricing->has_edges && edge < EDGE_COUNT; edge++) {
        ticks += (Int128)rates->ticks_per_edge_token[edge] * step->edge_contexts[edge];
        ticks_growth += (Int128)rates->ticks_per_edge_token[edge] * step->edge_decoders[edge];
        active += (Energy)rates->active_per_edge_token[edge] * step->edge_contexts[edge];
        active_growth += (Energy)rates->active_per_edge_token[edge] * step->edge_decoders[edge];
    }
    return (Price){.ticks = saturate(ticks),
                   .ticks_growth = saturate(ticks_growth),
                   .active = active,
                   .active_growth = active_growth};
}

// Energy beyond what the cap allows.
static Energy excess_of(Energy active, Ticks ticks, int64_t allowed_mw) {
    return active - (Energy)allowed_mw * ticks;
}

static int64_t allowed_mw(const Pricing *pricing, Limit limit, int32_t clock) {
    return limit.cap_mw - pricing->idle_mw[clock];
}

static bool fits_cap(const Price *price, int64_t allowed_mw) {
    return excess_of(price->active, price->ticks, allowed_mw) <= 0;
}

// How many of the steps stay on the same side of the cap as the first.
static int64_t steps_alike(const Price *price, int64_t allowed_mw, int64_t steps) {
    const Energy first = excess_of(price->active, price->ticks, allowed_mw);
    const Energy growth = excess_of(price->active_growth, price->ticks_growth, allowed_mw);
    const bool is_over = first > 0;
    if ((first + growth * (steps - 1) > 0) == is_over)
        return steps;
    return (int64_t)((is_over ? first - 1 : first) / -growth) + 1;
}

// Gives the highest clock that fits the cap, and sets its price. If none fits, it gives -1 and the
// lowest clock's price. It is inlined so that `price_at` is too.
static inline __attribute__((always_inline)) int32_t
search(Price price_at(Quote *, int32_t), Quote *quote, Limit limit, int32_t guess, Price *found) {
    // The answer lies between the highest clock known to fit and the lowest known not to.
    int32_t fits = -1, too_high = limit.clock + 1, clock = LESSER(guess, limit.clock);
    for (int32_t tries = 0;; tries++) {
        const Price price = price_at(quote, clock);
        const bool does_fit = fits_cap(&price, allowed_mw(quote->pricing, limit, clock));
        if (does_fit || clock == 0) {
            // Copying the whole struct would wait for the stores that have just filled it.
            found->active = price.active;
            found->active_growth = price.active_growth;
            found->ticks = price.ticks;
            found->ticks_growth = price.ticks_growth;
        }
        fits = does_fit ? clock : fits;
        too_high = does_fit ? too_high : clock;
        if (too_high - fits == 1)
            return fits;
        const int32_t stride = 1 << GREATER(tries - 1, 0);
        clock += does_fit ? stride : -stride;
        if (clock <= fits || clock >= too_high)
            clock = (fits + too_high) / 2;
    }
}

static void set_clock(const Pricing *pricing, Limit limit, int32_t fits, Leap *leap) {
    leap->clock = GREATER(fits, 0);
    leap->clock_mhz = pricing->mhz[leap->clock];
    leap->idle_mw = pricing->idle_mw[leap->clock];
    leap->is_capped = fits < limit.clock;
}

// Most leaps are far from the cap, and need no search.
static bool runs_at_limit(Quote *quote, Limit limit, Leap *leap) {
    leap->first = decode_price(quote, limit.clock);
    const int64_t allowed = allowed_mw(quote->pricing, limit, limit.clock);
    if (!fits_cap(&leap->first, allowed))
        return false;
    set_clock(quote->pricing, limit, limit.clock, leap);
    leap->steps = steps_alike(&leap->first, allowed, leap->steps);
    return true;
}

static void choose_for_decoding(Quote *quote, Limit limit, int32_t guess, Leap *leap) {
    if (guess >= limit.clock && runs_at_limit(quote, limit, leap))
        return;
    const Pricing *pricing = quote->pricing;
    const int32_t fits = search(decode_price, quote, limit, guess, &leap->first);
    set_clock(pricing, limit, fits, leap);
    if (fits >= 0)
        leap->steps = steps_alike(&leap->first, allowed_mw(pricing, limit, fits), leap->steps);
    if (leap->is_capped) {
        const Price above = decode_price(quote, fits + 1);
        leap->steps = steps_alike(&above, allowed_mw(pricing, limit, fits + 1), leap->steps);
    }
}

void pricing_choose(const Pricing *pricing, const Step *step, Limit limit, int32_t guess,
                    Leap *leap) {
    Quote quote;
    quote.pricing = pricing;
    quote.step = step;
    quote.has_work = false;
    if (step->only_decodes)
        choose_for_decoding(&quote, limit, guess, leap);
    else
        set_clock(pricing, limit, search(single_price, &quote, limit, guess, &leap->first), leap);
}

int64_t pricing_idle_mw(const Pricing *pricing, Limit limit) {
    int32_t clock = limit.clock;
    while (clock > 0 && pricing->idle_mw[clock] > limit.cap_mw)
        clock--;
    return pricing->idle_mw[clock];
}
