#include "sim/replica/pricing.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <stdlib.h>

enum { REMEMBERED_RATES = 4096 };
// Assumed: about 110 pJ in the GPU's memory, and 5 pJ a bit on its side of the link.
static const double HOST_COPY_J_PER_BYTE = 150e-12;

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
struct Quote {
    const Pricing *pricing;
    const Step *step;
    bool has_work;
    StepWork target, first_draft, later_draft;
};

void pricing_init(Pricing *pricing, const PoolConfig *pool) {
    const Gpu *gpu = &pool->deployment.gpu;
    pricing->model = step_model_new(&pool->deployment);
    pricing->draft = pool_has_drafter(pool) ? step_model_new(&pool->draft) : NULL;
    pricing->drafts = pool->drafts;
    pricing->ranks = (int32_t)pool_lockstep_ranks(pool);
    pricing->stages = (int32_t)pool->deployment.pipeline_parallel_size;
    pricing->quotes = NEW(Quote, (size_t)(pricing->ranks * pricing->stages));
    pricing->edges = pool->kv.edges;
    pricing->has_edges = false;
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        pricing->has_edges |= pool->kv.edges[edge] > 0;
        pricing->draft_has_edge[edge] =
            layer_edge_tokens(&pool->draft.llm, (ContextEdge)edge) == pool->kv.edges[edge];
    }
    if (pool_host_blocks(pool)) {
        const double token_bytes = pool_block_bytes(pool) / pool->kv.block_tokens;
        pricing->copy_s = token_bytes / pool->kv_offloading_bytes_per_s;
        pricing->copy_j = token_bytes * HOST_COPY_J_PER_BYTE;
    }
    pricing->clock_count = gpu_clock_count(gpu);
    for (int32_t clock = 0; clock < pricing->clock_count; clock++) {
        const double mhz = gpu_clock_mhz(gpu, clock);
        pricing->mhz[clock] = (int32_t)(mhz + 0.5);
        pricing->idle_mw[clock] = milliwatts_from_w(gpu_idle_w(gpu, mhz));
        if (pricing->ranks > 1)
            pricing->wait_mw[clock] = milliwatts_from_w(
                (gpu->busy_w + step_clock_terms(pricing->model, gpu, mhz).wait_w) / pricing->ranks);
    }
    pricing->decode_rates = NEW(DecodeRates, REMEMBERED_RATES);
}

void pricing_free(Pricing *pricing) {
    step_model_free(pricing->model);
    if (pricing->draft)
        step_model_free(pricing->draft);
    free(pricing->decode_rates);
    free(pricing->quotes);
}

// Sets each member in turn, since assigning a whole Step costs 4% of a replay.
void pricing_decode_step(const Pricing *pricing, int32_t decoders, int64_t context, Step *step) {
    step->shape = (StepShape){0};
    step->shape.tokens = step->shape.sampled_tokens = (int64_t)decoders * (1 + pricing->drafts);
    step->shape.sequences = step->decoders = decoders;
    step->context = context;
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        step->edge_contexts[edge] = step->edge_decoders[edge] = 0;
    step->prompt_tokens = step->loaded_tokens = 0;
    step->only_decodes = true;
}

// Other data-parallel ranks are taken to draft in the same proportion as this one.
static int64_t draft_expert_tokens(const StepShape *served, int64_t tokens) {
    return served->expert_tokens * tokens / GREATER(served->tokens, 1);
}

// The draft model reads the step's prompt tokens once, and then runs for each further draft.
OUT_OF_LINE HOT_PATH static void find_draft_work(Quote *quote) {
    const Pricing *pricing = quote->pricing;
    const Step *step = quote->step;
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

OUT_OF_LINE HOT_PATH static void add_draft(const Pricing *pricing, const StepWork *work,
                                           int32_t clock, int32_t passes, StepCost *sum) {
    StepCost cost;
    step_cost(pricing->draft, work, clock, &cost);
    add_passes(pricing, &cost.time_s, passes, &sum->time_s);
    add_passes(pricing, &cost.active_j, passes, &sum->active_j);
}

// The step waits for what it loads. Its own tokens are copied out in the background.
static void add_copies(const Pricing *pricing, const Step *step, StepCost *cost) {
    cost->time_s.fixed += pricing->copy_s * (double)step->loaded_tokens;
    cost->active_j.fixed += pricing->copy_j * (double)(step->loaded_tokens + step->shape.tokens);
}

static void find_cost(Quote *quote, int32_t clock, StepCost *cost) {
    const Pricing *pricing = quote->pricing;
    if (!quote->has_work) {
        step_work(pricing->model, &quote->step->shape, &quote->target);
        if (pricing->draft)
            find_draft_work(quote);
        quote->has_work = true;
    }
    step_cost(pricing->model, &quote->target, clock, cost);
    if (pricing->copy_j > 0)
        add_copies(pricing, quote->step, cost);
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

// Through all the stages, of which each GPU runs one.
static Price single_price(void *priced, int32_t clock) {
    Quote *quote = priced;
    StepCost cost;
    find_cost(quote, clock, &cost);
    const Ticks ticks = ticks_from_s(value_at(&cost.time_s, quote) * quote->pricing->stages);
    return (Price){.ticks = GREATER(ticks, 1),
                   .active = energy_from_j(value_at(&cost.active_j, quote))};
}

// Rounded so that the mean over a lane's ranks is whole too.
static Energy shared_energy(const Pricing *pricing, double joules) {
    return energy_from_j(joules / pricing->ranks) * pricing->ranks;
}

// The largest of the micro-batches into which a rank's decoders are split.
static Step decode_batch(const Pricing *pricing, const Step *step) {
    const int64_t all = step->shape.sequences, each = (all - 1) / pricing->stages + 1;
    Step batch;
    pricing_decode_step(pricing, (int32_t)each, step->context * each / all, &batch);
    batch.shape.expert_tokens = batch.shape.tokens * pricing->ranks;
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        batch.edge_contexts[edge] = step->edge_contexts[edge] * each / all;
        batch.edge_decoders[edge] = (int32_t)(step->edge_decoders[edge] * each / all);
    }
    return batch;
}

// The rates are for a token of the rank's whole context, of which each micro-batch reads its share.
OUT_OF_LINE static void learn_rates(const Pricing *pricing, const Step *step, int32_t clock,
                                    DecodeRates *rates) {
    const double most_token_j = 1e3, sequences = (double)step->shape.sequences;
    const Step batch = decode_batch(pricing, step);
    StepCost cost;
    find_cost(&(Quote){.pricing = pricing, .step = &batch}, clock, &cost);
    const double passes = pricing->stages * batch.decoders / sequences;
    rates->ticks = GREATER(ticks_from_s(cost.time_s.fixed * pricing->stages), 1);
    rates->ticks_per_token = ticks_from_s(cost.time_s.per_token * passes);
    rates->active =
        shared_energy(pricing, cost.active_j.fixed * LESSER(sequences, pricing->stages));
    rates->active_per_token =
        (int64_t)shared_energy(pricing, LESSER(cost.active_j.per_token, most_token_j));
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        rates->ticks_per_edge_token[edge] = ticks_from_s(cost.time_s.per_edge_token[edge] * passes);
        rates->active_per_edge_token[edge] = (int64_t)shared_energy(
            pricing, LESSER(cost.active_j.per_edge_token[edge], most_token_j));
    }
}

static Ticks saturate(Int128 ticks) {
    return ticks > TICKS_LAST ? TICKS_LAST + 1 : (Ticks)ticks;
}

static inline Price decode_price(void *priced, int32_t clock) {
    const Quote *quote = priced;
    const Step *step = quote->step;
    const int64_t key = step->shape.sequences * MOST_CLOCKS + clock;
    DecodeRates *rates =
        &quote->pricing->decode_rates[(uint32_t)(step->shape.sequences + 37 * (int64_t)clock) %
                                      REMEMBERED_RATES];
    if (rates->key != key) {
        learn_rates(quote->pricing, step, clock, rates);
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

typedef Price PriceAt(void *priced, int32_t clock);

// Gives the highest clock that fits the cap, and sets its price. If none fits, it gives -1 and the
// lowest clock's price. It is inlined so that `price_at` is too.
static inline __attribute__((always_inline)) int32_t search(const Pricing *pricing,
                                                            PriceAt *price_at, void *priced,
                                                            Limit limit, int32_t guess,
                                                            Price *found) {
    // The answer lies between the highest clock known to fit and the lowest known not to.
    int32_t fits = -1, too_high = limit.clock + 1, clock = LESSER(guess, limit.clock);
    for (int32_t tries = 0;; tries++) {
        const Price price = price_at(priced, clock);
        const bool does_fit = fits_cap(&price, allowed_mw(pricing, limit, clock));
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

// As search, and ends the leap before the cap would choose another clock.
static inline __attribute__((always_inline)) void choose_for_leap(const Pricing *pricing,
                                                                  PriceAt *price_at, void *priced,
                                                                  Limit limit, int32_t guess,
                                                                  Leap *leap) {
    const int32_t fits = search(pricing, price_at, priced, limit, guess, &leap->first);
    set_clock(pricing, limit, fits, leap);
    if (fits >= 0)
        leap->steps = steps_alike(&leap->first, allowed_mw(pricing, limit, fits), leap->steps);
    if (leap->is_capped && leap->steps > 1) {
        const Price above = price_at(priced, fits + 1);
        leap->steps = steps_alike(&above, allowed_mw(pricing, limit, fits + 1), leap->steps);
    }
}

void pricing_choose(const Pricing *pricing, const Step *step, Limit limit, int32_t guess,
                    Leap *leap) {
    Quote quote;
    quote.pricing = pricing;
    quote.step = step;
    quote.has_work = false;
    if (!step->only_decodes)
        set_clock(pricing, limit, search(pricing, single_price, &quote, limit, guess, &leap->first),
                  leap);
    else if (guess < limit.clock || !runs_at_limit(&quote, limit, leap))
        choose_for_leap(pricing, decode_price, &quote, limit, guess, leap);
}

typedef struct {
    const Pricing *pricing;
    const Round *round;
    Quote *slowest;
} RoundQuote;

// Ranks side by side take the slowest one's time, and the others wait for it. `sum` is of them all.
static Price mean_of_ranks(const Pricing *pricing, int32_t clock, Price sum, Price slowest) {
    // A price's time is that of all the stages, and a GPU waits only in its own.
    const int64_t ranks = pricing->ranks, wait_mw = pricing->wait_mw[clock] / pricing->stages;
    const Int128 waited = (Int128)slowest.ticks * ranks - sum.ticks;
    const Int128 waited_growth = (Int128)slowest.ticks_growth * ranks - sum.ticks_growth;
    slowest.active = sum.active / ranks + wait_mw * waited;
    slowest.active_growth = sum.active_growth / ranks + wait_mw * waited_growth;
    return slowest;
}

static void add_price(Price *sum, Price price) {
    sum->active += price.active;
    sum->active_growth += price.active_growth;
    sum->ticks = saturate((Int128)sum->ticks + price.ticks);
    sum->ticks_growth = saturate((Int128)sum->ticks_growth + price.ticks_growth);
}

static Price decode_round_price(void *priced, int32_t clock) {
    const RoundQuote *quote = priced;
    const Pricing *pricing = quote->pricing;
    Price sum = {0};
    for (Quote *part = pricing->quotes; part < pricing->quotes + pricing->ranks; part++)
        add_price(&sum, decode_price(part, clock));
    return mean_of_ranks(pricing, clock, sum, decode_price(quote->slowest, clock));
}

// The slowest rank is judged at one clock, so that it is the same whichever clock the cap picks.
// Gives the steps, of those planned, for which it stays the slowest.
static int64_t find_slowest(RoundQuote *quote, int32_t clock, int64_t steps) {
    const Pricing *pricing = quote->pricing;
    Price most = {0};
    for (Quote *part = pricing->quotes; part < pricing->quotes + pricing->ranks; part++) {
        const Price price = decode_price(part, clock);
        if (price.ticks != most.ticks ? price.ticks > most.ticks
                                      : price.ticks_growth > most.ticks_growth) {
            most = price;
            quote->slowest = part;
        }
    }
    for (int32_t i = 0; steps > 1 && i < pricing->ranks; i++) {
        const Price price = decode_price(&pricing->quotes[i], clock);
        const Ticks gain = price.ticks_growth - most.ticks_growth;
        if (gain > 0)
            steps = LESSER(steps, (most.ticks - price.ticks - 1) / gain + 1);
    }
    return steps;
}

static Price mixed_round_price(void *priced, int32_t clock) {
    RoundQuote *quote = priced;
    const Pricing *pricing = quote->pricing;
    Price all = {0};
    Ticks longest = 0;
    Quote *part = pricing->quotes;
    for (int32_t batch = 0; batch < quote->round->batches; batch++) {
        Price sum = {0}, slowest = {0};
        for (int32_t rank = 0; rank < pricing->ranks; rank++, part++) {
            const Price price = single_price(part, clock);
            add_price(&sum, price);
            slowest.ticks = GREATER(slowest.ticks, price.ticks);
            quote->slowest = price.ticks > longest ? part : quote->slowest;
            longest = GREATER(longest, price.ticks);
        }
        add_price(&all, mean_of_ranks(pricing, clock, sum, slowest));
    }
    // To drain, every micro-batch passes one stage, and the slowest all the others too.
    all.ticks = longest + (quote->round->drains ? (all.ticks - longest) / pricing->stages : 0);
    return all;
}

OUT_OF_LINE void pricing_choose_round(const Pricing *pricing, const Round *round, Limit limit,
                                      int32_t guess, Leap *leap, Step *pace) {
    for (int32_t i = 0; i < round->batches * pricing->ranks; i++) {
        pricing->quotes[i].pricing = pricing;
        pricing->quotes[i].step = &round->parts[i];
        pricing->quotes[i].has_work = false;
    }
    RoundQuote quote = {pricing, round, pricing->quotes};
    if (round->only_decodes)
        leap->steps = find_slowest(&quote, limit.clock, leap->steps);
    choose_for_leap(pricing, round->only_decodes ? decode_round_price : mixed_round_price, &quote,
                    limit, guess, leap);
    *pace = round->only_decodes ? decode_batch(pricing, quote.slowest->step) : *quote.slowest->step;
}

int64_t pricing_idle_mw(const Pricing *pricing, Limit limit) {
    int32_t clock = limit.clock;
    while (clock > 0 && pricing->idle_mw[clock] > limit.cap_mw)
        clock--;
    return pricing->idle_mw[clock];
}
