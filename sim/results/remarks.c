#include "sim/results/remarks.h"

#include "base/memory.h"
#include "models/basis.h"
#include "models/speculation.h"
#include "sim/policies/script/script.h"
#include "sim/results/settling.h"
#include "sim/view.h"

#include <math.h>

static void explain_too_long(const Fleet *fleet, const RequestStats *stats, Text *text) {
    const PoolConfig *widest = fleet->config->pools;
    bool routes_by_length = false;
    for (const PoolConfig *pool = widest; pool < fleet->config->pools + fleet->config->pool_count;
         pool++) {
        widest = pool->max_model_len > widest->max_model_len ? pool : widest;
        routes_by_length |= pool->max_input_tokens != FIELD_UNSET;
    }
    text_add(text, " %s too long: up to %s tokens, input plus output, against ",
             stats->ended[FATE_TOO_LONG] == 1 ? "was" : "were",
             number_count(stats->longest_rejected).chars);
    if (fleet->config->pool_count > 1)
        text_add(text, "their pool's max_model_len%s. Raise it.",
                 routes_by_length ? " or max_input_tokens" : "");
    else if (routes_by_length && stats->longest_rejected <= widest->max_model_len)
        text_add(text, "max_input_tokens. Raise or remove it.");
    else
        text_add(text, "a max_model_len of %s. %s",
                 number_count((double)widest->max_model_len).chars,
                 stats->longest_rejected > widest->deployment.llm.max_context
                     ? "Choose a model with a longer context."
                     : "Raise it. That may need a larger KV cache: see kv_cache_tokens and "
                       "tensor_parallel_size.");
}

static void explain_rejections(const Fleet *fleet, const RequestStats *stats, Text *text) {
    for (int fate = FATE_TOO_LONG; fate < FATE_COUNT; fate++) {
        if (!stats->ended[fate])
            continue;
        text_add(text, " %s", number_count((double)stats->ended[fate]).chars);
        if (fate == FATE_TOO_LONG)
            explain_too_long(fleet, stats, text);
        else
            text_add(text, " %s: add replicas, or raise %s.",
                     fate == FATE_QUEUE_FULL ? "found the queue full" : "timed out",
                     fate == FATE_QUEUE_FULL ? "max_queue_length" : "queue_timeout");
    }
}

void remarks_explain_nothing_completed(const Fleet *fleet, const RequestStats *stats,
                                       Error *error) {
    Text why = {0};
    explain_rejections(fleet, stats, &why);
    const RunConfig *run = &fleet->config->run;
    if (why.length)
        error_set(error, "no request completed; all were rejected.%s", text_chars(&why));
    else if (run->steady_state)
        error_set(error, "steady_state: the requests ran out before the run settled; remove "
                         "num_prompts and duration");
    else if (run->warmup_s > 0)
        error_set(
            error,
            "warmup: no request arrived after %s and completed; shorten it, or offer more requests",
            quantity_rounded(run->warmup_s, UNIT_SECONDS).chars);
    else
        error_set(error, "no request completed; let the run go on for longer");
    text_free(&why);
}

static void note_rejections(const Fleet *fleet, Results *results) {
    const double *of = results->metrics.of;
    if (of[METRIC_REJECTED] == 0)
        return;
    Text why = {0};
    explain_rejections(fleet, results->requests, &why);
    notes_add(&results->notes, "REJECTED: %s of %s requests (%s).%s",
              number_count(of[METRIC_REJECTED]).chars, number_count(of[METRIC_OFFERED]).chars,
              quantity_rounded(of[METRIC_REJECTED] / of[METRIC_OFFERED], UNIT_FRACTION).chars,
              text_chars(&why));
    text_free(&why);
}

static const char *cure_for_idling(const SimConfig *config) {
    bool can_shrink = false, can_park = false;
    for (const PoolConfig *pool = config->pools; pool < config->pools + config->pool_count;
         pool++) {
        can_shrink |= pool_gpus(pool) > pool_replica_gpus(pool);
        can_park |= !pool->idle_policy.policy->park;
    }
    if (can_shrink)
        return can_park ? "Fewer replicas or an idle_policy" : "Fewer replicas";
    return can_park ? "An idle_policy" : "More load";
}

static void note_idling(const SimConfig *config, Results *results) {
    const double *of = results->metrics.of;
    if (!results->is_overloaded && of[METRIC_BUSY_FRACTION] < 0.3)
        notes_add(&results->notes,
                  "The fleet is mostly idle: its GPUs work %s of the time, and idle power is %s of "
                  "their energy. %s would cut that.",
                  SHOW(of[METRIC_BUSY_FRACTION], UNIT_FRACTION),
                  SHOW(of[METRIC_IDLE_J] / of[METRIC_GPU_J], UNIT_FRACTION),
                  cure_for_idling(config));
}

static void note_cap(const PoolConfig *pool, const Metrics *metrics, Notes *notes) {
    const double cap_w = pool->power_cap.value, *of = metrics->of;
    const double busiest_w = fmax(of[METRIC_PREFILL_W], of[METRIC_DECODE_W]);
    if (!isnan(cap_w) && of[METRIC_CAPPED_FRACTION] == 0)
        notes_add(notes,
                  "The %g W cap never acts: no step asks for that much, so it saves nothing.",
                  cap_w);
    else if (busiest_w > cap_w * 1.001 && of[METRIC_CAPPED_FRACTION] > 0.99)
        notes_add(notes, "The %g W cap is not met: steps draw %.0f W even at the lowest clock.",
                  cap_w, busiest_w);
}

static void note_parking(const Pool *pool, const Metrics *metrics, Notes *notes) {
    const Policy *policy = pool->config->idle_policy.policy;
    if (!policy->park || metrics->of[METRIC_PARKED_FRACTION] > 0)
        return;
    if (pool->spec.idle_timeout > TICKS_LAST)
        notes_add(notes, "idle_policy = %s never acts: under this lock it would save nothing.",
                  policy->name);
    else
        notes_add(notes, "idle_policy = %s never acts: no replica stays idle for %s.", policy->name,
                  SHOW(ticks_to_s(pool->spec.idle_timeout), UNIT_SECONDS));
}

static void note_extent(const PoolConfig *pool, const Metrics *metrics, Notes *notes) {
    const double *of = metrics->of;
    const double input = of[METRIC_INPUT_TOKENS] / of[METRIC_COMPLETED];
    const double context = input + of[METRIC_OUTPUT_TOKENS] / of[METRIC_COMPLETED] / 2;
    basis_note_outside(&pool->deployment,
                       &(Extent){of[METRIC_BATCH], context, input, of[METRIC_CLOCK]}, notes);
}

// The error that a report states comes from rows that use none of these.
static void note_unmeasured(const PoolConfig *pool, Notes *notes) {
    const bool has_head =
        pool->speculative_method == SPECULATE_MTP || pool->speculative_method == SPECULATE_EAGLE;
    const struct {
        bool is_used;
        const char *what;
    } features[] = {{pool->deployment.pipeline_parallel_size > 1, "pipeline parallelism"},
                    {pool->kv_offloading_gib > 0, "KV offload"},
                    {pool->drafts && !has_head, "speculation by a draft model or by n-grams"},
                    {pool->enforce_eager == TOGGLE_ON, "enforce_eager"}};
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].is_used)
            notes_add(notes, "No measurement covers %s, so the error may be larger than stated.",
                      features[i].what);
}

static void note_pool(const Fleet *fleet, const Agenda *agenda, size_t index, Results *results) {
    const PoolConfig *pool = &fleet->config->pools[index];
    const Metrics *metrics = &results->parts[fleet->config->tenant_count + index].metrics;
    Notes notes = {0};
    if (!changes_hold(agenda->changes, agenda->done, CHANGE_POWER_CAP, index))
        note_cap(pool, metrics, &notes);
    note_parking(&fleet->pools[index], metrics, &notes);
    if (metrics->of[METRIC_LOADED_TOKENS] == 0)
        notes_add(&notes,
                  "kv_offloading_size saves nothing: a prefix was never loaded from host memory.");
    if (fleet->pools[index].script)
        script_add_notes(fleet->pools[index].script, &notes);
    note_extent(pool, metrics, &notes);
    note_unmeasured(pool, &notes);
    for (size_t i = 0; i < notes.count; i++) {
        if (fleet->config->pool_count > 1)
            notes_add(&results->notes, "[pool %s] %s", pool->name, notes.items[i]);
        else
            notes_add(&results->notes, "%s", notes.items[i]);
    }
    notes_free(&notes);
}

void remarks_add(const Recorder *recorder, const Agenda *agenda, Results *results) {
    const Fleet *fleet = recorder->fleet;
    const SimConfig *config = fleet->config;
    note_rejections(fleet, results);
    settling_judge_load(recorder, results);
    settling_note_ending(recorder, results);
    note_idling(config, results);
    if (config->run.steady_state && !recorder->is_closed)
        notes_add(&results->notes,
                  "The requests ran out before the steady state was measured, so the figures "
                  "include the drain; remove num_prompts and duration.");
    for (size_t i = 0; i < config->pool_count; i++)
        note_pool(fleet, agenda, i, results);
    if (agenda->done < agenda->count)
        notes_add(
            &results->notes, "The run ended at %s, so scheduled changes from %s on had no effect.",
            quantity_rounded(ticks_to_s(fleet->now), UNIT_SECONDS).chars,
            quantity_rounded(ticks_to_s(agenda->changes[agenda->done].at), UNIT_SECONDS).chars);
    for (size_t i = 0; i < config->tenant_count; i++)
        source_notes(recorder->traffic->sources[i], &results->notes);
}
