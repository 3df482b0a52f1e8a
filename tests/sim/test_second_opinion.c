// The simulator against the naive scheduler, request by request, on seeded random scenarios.
// FLEETWATT_SCENARIOS=20000 tries more of them.
#include "base/memory.h"
#include "base/random.h"
#include "tests/sim/naive_scheduler.h"
#include "tests/support/runs.h"

#include <stdlib.h>

enum { REQUESTS = 40, RESERVE_STEPS = 80, TICKS_PER_MS = TICKS_PER_S / 1000 };

typedef struct {
    NaiveRules rules;
    NaiveRequest requests[REQUESTS];
    NaiveTotals totals;
    const char *settings, *engine, *trace;
} Match;

static int32_t between(const gsl_rng *rng, int32_t least, int32_t most) {
    return least + (int32_t)gsl_rng_uniform_int(rng, (unsigned long)(most - least) + 1);
}

static bool one_in(const gsl_rng *rng, int32_t count) {
    return between(rng, 1, count) == 1;
}

// None, whole replies, or a share that falls in RESERVE_STEPS.
static void draw_reserve(const gsl_rng *rng, NaiveRules *rules) {
    rules->retracts_least_advanced = one_in(rng, 3);
    rules->reserve_tokens = one_in(rng, 3) ? 30 : 1000;
    if (one_in(rng, 6)) {
        rules->reserve = rules->least_reserve = 1;
    } else if (one_in(rng, 3)) {
        rules->reserve = 0.6875;
        rules->least_reserve = 0.0625;
        rules->reserve_decay = (rules->reserve - rules->least_reserve) / RESERVE_STEPS;
    }
}

static NaiveRules draw_rules(const gsl_rng *rng) {
    NaiveRules rules = {.block_size = one_in(rng, 2) ? 16 : 1 << between(rng, 0, 6)};
    rules.max_model_len = between(rng, 500, 700);
    const int32_t cache_tokens = one_in(rng, 4) ? 2000 : between(rng, 770, 1400);
    rules.blocks = cache_tokens / rules.block_size;
    rules.max_num_seqs = one_in(rng, 2) ? between(rng, 1, 6) : 24;
    rules.drains_first = one_in(rng, 10);
    rules.prefills_first = !rules.drains_first && one_in(rng, 4);
    rules.chunks = !rules.drains_first && !one_in(rng, rules.prefills_first ? 2 : 4);
    rules.may_overrun = one_in(rng, 2);
    rules.token_budget = rules.drains_first ? INT32_MAX
                         : rules.chunks || rules.prefills_first || rules.may_overrun
                             ? between(rng, 24, 300)
                             : rules.max_model_len;
    rules.caches_prefixes = !one_in(rng, 3);
    rules.needs_whole_prompt = one_in(rng, 2);
    rules.by_priority = one_in(rng, 3);
    rules.watermark = one_in(rng, 5) ? 0.125 : 0;
    draw_reserve(rng, &rules);
    rules.max_queue_length = one_in(rng, 5) ? between(rng, 0, 6) : -1;
    rules.queue_timeout = one_in(rng, 5) ? (Ticks)between(rng, 20, 900) * TICKS_PER_MS : 0;
    rules.cap_w = one_in(rng, 2) ? between(rng, 200, 600) : 700;
    rules.plans_ahead = one_in(rng, 2);
    return rules;
}

// Three system prompts, each followed by one of two documents, or by none.
static void draw_prefix(const gsl_rng *rng, NaiveRequest *request) {
    const int32_t system = between(rng, 0, 3), document = between(rng, 0, 2);
    request->span_ids[0] = system;
    request->span_ends[0] = 40 * system;
    if (system && document) {
        request->span_ids[1] = 10 * system + document;
        request->span_ends[1] = 40 * system + 72 * document;
    }
}

static void draw_requests(const gsl_rng *rng, NaiveRequest *requests) {
    const int32_t longest_gap_ms = one_in(rng, 2) ? 30 : 400;
    const int32_t longest_reply = one_in(rng, 4) ? 6 : 150;
    for (int32_t i = 0; i < REQUESTS; i++) {
        NaiveRequest *request = &requests[i];
        const Ticks gap_ms = one_in(rng, 4) ? 0 : between(rng, 1, longest_gap_ms);
        request->arrival = i ? requests[i - 1].arrival + gap_ms * TICKS_PER_MS : 0;
        draw_prefix(rng, request);
        request->input = GREATER(request->span_ends[0], request->span_ends[1]);
        request->input += between(rng, 1, i && one_in(rng, 4) ? 400 : 40);
        request->output = between(rng, 1, longest_reply);
        request->priority = one_in(rng, 2);
    }
}

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static char *engine_of(const NaiveRules *rules) {
    return text_format("[engine]\nextends=vllm\npreempts=%s\nlong_prompts_overrun=%s\n"
                       "reply_reserve=%g\nleast_reply_reserve=%g\nreply_reserve_steps=%d\n"
                       "reply_reserve_tokens=%d\nplans_ahead=%s\n",
                       rules->retracts_least_advanced ? "least-advanced" : "newest",
                       truth(rules->may_overrun), rules->reserve, rules->least_reserve,
                       RESERVE_STEPS, rules->reserve_tokens, truth(rules->plans_ahead));
}

static char *settings_of(const NaiveRules *rules) {
    Text text = {0};
    text_add(&text, "[pool]\ngpu=h100-sxm\npower_cap=%gW\n", rules->cap_w);
    text_add(&text, "max_num_seqs=%d\nmax_model_len=%d\nkv_cache_tokens=%d\n", rules->max_num_seqs,
             rules->max_model_len, (rules->blocks + 1) * rules->block_size);
    text_add(&text, "block_size=%d\n", rules->block_size);
    text_add(&text, "batching=%s\n",
             rules->drains_first     ? "static"
             : rules->prefills_first ? "prefill-first"
                                     : "continuous");
    if (!rules->drains_first)
        text_add(&text, "max_num_batched_tokens=%d\n", rules->token_budget);
    text_add(&text, "enable_chunked_prefill=%s\nenable_prefix_caching=%s\n", truth(rules->chunks),
             truth(rules->caches_prefixes));
    text_add(&text, "scheduler_reserve_full_isl=%s\nadmission_watermark=%g\nscheduling_policy=%s\n",
             truth(rules->needs_whole_prompt), rules->watermark,
             rules->by_priority ? "priority" : "fcfs");
    if (rules->max_queue_length >= 0)
        text_add(&text, "max_queue_length=%d\n", rules->max_queue_length);
    if (rules->queue_timeout)
        text_add(&text, "queue_timeout=%g\n", ticks_to_s(rules->queue_timeout));
    return text_take(&text);
}

static char *trace_of(const NaiveRequest *requests) {
    Text text = {0};
    text_add(&text, "arrival_s,input_tokens,output_tokens,priority,prefix_spans\n");
    for (const NaiveRequest *each = requests; each < requests + REQUESTS; each++) {
        text_add(&text, "%.3f,%d,%d,%s,", ticks_to_s(each->arrival), each->input, each->output,
                 each->priority ? "low" : "high");
        for (int span = 0; span < NAIVE_SPANS && each->span_ids[span]; span++)
            text_add(&text, "%s%x:%d", span ? " " : "", (unsigned)each->span_ids[span],
                     each->span_ends[span]);
        text_add(&text, "\n");
    }
    return text_take(&text);
}

static void agree(const Match *match, const char *what, int index, double simulated, double naive,
                  double tolerance) {
    if (!(fabs(simulated - naive) <= tolerance))
        cr_assert_fail("%s (%d) is %.15g, and naively %.15g, for:\n%s\n%s\n%s", what, index,
                       simulated, naive, match->settings, match->engine, match->trace);
}

static void compare_requests(const Match *match, const Recording *run) {
    static const NaiveFate fates[] = {[FATE_COMPLETED] = NAIVE_COMPLETED,
                                      [FATE_TOO_LONG] = NAIVE_TOO_LONG,
                                      [FATE_QUEUE_FULL] = NAIVE_QUEUE_FULL,
                                      [FATE_TIMED_OUT] = NAIVE_TIMED_OUT};
    const double nanosecond = 100; // in ticks
    for (int i = 0; i < REQUESTS; i++) {
        const Record *found = &run->records[i];
        const NaiveRequest *naive = &match->requests[i];
        agree(match, "the fate", i, fates[found->fate], naive->fate, 0);
        agree(match, "the start", i, (double)found->first_scheduled, (double)naive->first_scheduled,
              nanosecond);
        agree(match, "cached_tokens", i, found->cached, naive->cached, 0);
        agree(match, "the first token", i, (double)found->first_token, (double)naive->first_token,
              nanosecond);
        agree(match, "preemptions", i, found->preemptions, naive->preemptions, 0);
        agree(match, "the end", i, (double)found->end, (double)naive->end, nanosecond);
        agree(match, "the energy", i, found->active_j, naive->active_j, 1e-6 * naive->active_j);
    }
}

static void compare_totals(const Match *match, const Recording *run) {
    const NaiveTotals *naive = &match->totals;
    const struct {
        const char *name;
        double value;
    } totals[] = {
        {"tokens.recomputed", (double)naive->recomputed},
        {"energy.gpu.j", naive->gpu_j},
        {"energy.split.prefill_j", naive->prefill_j},
        {"clock.mean_mhz", naive->mhz_s / naive->busy_s},
        {"power.capped_fraction", naive->capped_s / naive->busy_s},
        {"latency.itl_ms.mean", 1e3 * naive->gaps_s / naive->gaps},
        {"latency.itl_ms.max", 1e3 * naive->longest_gap_s},
        {"kv.peak_fraction", (double)naive->peak_blocks / match->rules.blocks},
    };
    // A replica that prefills first makes room for its decoders, and may then not use it.
    for (size_t i = 0; i < COUNT_OF(totals) - match->rules.prefills_first; i++)
        agree(match, totals[i].name, 0, metric(run, totals[i].name), totals[i].value,
              1e-5 * totals[i].value);
}

static Match play_match(uint64_t seed) {
    RandomStream stream = random_stream(seed, "second opinion", 0);
    const gsl_rng *rng = random_for(&stream, 0);
    Match match = {.rules = draw_rules(rng)};
    draw_requests(rng, match.requests);
    match.settings = keep(settings_of(&match.rules));
    match.engine = keep(engine_of(&match.rules));
    match.trace = keep(trace_of(match.requests));
    const Recording *run =
        record(NULL, "[workload]\ntrace=%s\n%sengine=%s", scratch_file("requests.csv", match.trace),
               match.settings, scratch_file("engine.ini", match.engine));
    // Requests that end in one step free their blocks in no set order, which now and then decides
    // whose prefix is evicted first. That order is all that the naive scheduler is told.
    for (int i = 0; i < REQUESTS; i++)
        match.requests[i].tie_rank = run->records[i].ended_before;
    match.totals =
        naive_serve(&run->run.config.pools[0].deployment, &match.rules, match.requests, REQUESTS);
    compare_requests(&match, run);
    compare_totals(&match, run);
    return match;
}

Test(second_opinion, every_request_fares_as_under_the_naive_scheduler) {
    const char *wanted = getenv("FLEETWATT_SCENARIOS");
    int64_t fates[NAIVE_TIMED_OUT + 1] = {0}, preemptions = 0, hits = 0, capped = 0;
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : 300); seed++) {
        const Match match = play_match(seed);
        capped += match.totals.capped_s > 0;
        for (int i = 0; i < REQUESTS; i++) {
            fates[match.requests[i].fate]++;
            preemptions += match.requests[i].preemptions;
            hits += match.requests[i].cached > 0;
        }
    }
    cr_assert(preemptions > 200 && hits > 200 && capped > 20 && fates[NAIVE_TOO_LONG] > 20 &&
                  fates[NAIVE_QUEUE_FULL] > 20 && fates[NAIVE_TIMED_OUT] > 20,
              "the scenarios are too tame");
}
