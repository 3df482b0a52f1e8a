#include "sim/replica/scheduler.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "sim/replica/chunk.h"

// What is left to give out in the step being planned.
typedef struct {
    Rank *rank;
    const PoolConfig *config;
    int64_t seats, tokens;
    int32_t lookahead;     // tokens that a decoder is given room for
    int64_t loaded_tokens; // from host memory
    Ticks made_at;         // it knows of no later arrival
    bool may_repeat;
} Plan;

static Priority priority_of(const Rank *rank, const Sequence *sequence) {
    const bool by_priority = rank->spec->config->scheduling_policy == QUEUE_PRIORITY;
    return by_priority ? sequence->request.priority : PRIORITY_HIGH;
}

static int32_t tokens_to_compute(const Sequence *sequence) {
    return sequence_known_tokens(sequence) - sequence->computed;
}

static bool shares_prefix(const Rank *rank, const Sequence *sequence) {
    return sequence->request.prefix && rank->spec->config->enable_prefix_caching == TOGGLE_ON;
}

static SequenceList *queue_of(Rank *rank, const Sequence *sequence) {
    SequenceList *queues = sequence->first_scheduled == NOT_YET ? rank->waiting : rank->resuming;
    return &queues[priority_of(rank, sequence)];
}

bool scheduler_is_ahead(const Rank *rank) {
    return rank->spec->plans_ahead && batch_size(&rank->batch);
}

void scheduler_enqueue(Rank *rank, Sequence *sequence, Ticks now) {
    sequence->queued_at = now;
    list_append(queue_of(rank, sequence), sequence);
    rank->waiting_tokens += sequence_prompt_backlog(sequence);
}

void scheduler_withdraw(Rank *rank, Sequence *sequence) {
    list_remove(queue_of(rank, sequence), sequence);
    rank->waiting_tokens -= sequence_prompt_backlog(sequence);
}

void scheduler_start_decoding(Rank *rank, Sequence *sequence) {
    batch_add_decoder(&rank->batch, sequence, priority_of(rank, sequence));
    if (sequence->share >= 0)
        rank->decoders_by_share[sequence->share]++;
}

void scheduler_stop_decoding(Rank *rank, Sequence *sequence) {
    batch_remove_decoder(&rank->batch, sequence, priority_of(rank, sequence));
    sequence->last_token = GREATER(sequence->last_token, rank->last_decode_end);
    if (sequence->share >= 0)
        rank->decoders_by_share[sequence->share]--;
}

void scheduler_release(Rank *rank, Sequence *sequence) {
    if (rank->host.capacity_blocks)
        host_cache_store(&rank->host, &rank->batch.kv, sequence);
    batch_release(&rank->batch, sequence, shares_prefix(rank, sequence));
    if (rank->reserve.is_kept)
        reserve_count(&rank->reserve, sequence, -1);
}

// The one with the fewest output tokens; of those, the longest prompt, and then the newest.
static Sequence *least_advanced(const Batch *batch, const SequenceList *decoders) {
    Sequence *least = decoders->last;
    for (Sequence *each = least; each; each = each->previous) {
        const int64_t lead = batch_generated(batch, each) - batch_generated(batch, least);
        if (lead < 0 || (!lead && each->request.input_tokens > least->request.input_tokens))
            least = each;
    }
    return least;
}

// The victim has the lowest priority there is. An unfinished prompt goes before a decoder.
OUT_OF_LINE static void preempt_one(Rank *rank) {
    Batch *batch = &rank->batch;
    Sequence *partial = batch->prefilling.last;
    const SequenceList *decoders =
        &batch->decoding[batch->decoding[PRIORITY_LOW].last ? PRIORITY_LOW : PRIORITY_HIGH];
    Sequence *victim = rank->spec->config->deployment.engine.rules.victim == VICTIM_NEWEST
                           ? decoders->last
                           : least_advanced(batch, decoders);
    if (partial && (!victim || priority_of(rank, partial) >= priority_of(rank, victim))) {
        victim = partial;
        batch_remove_prefilling(batch, victim);
    } else {
        scheduler_stop_decoding(rank, victim);
    }
    scheduler_release(rank, victim);
    victim->most_computed = GREATER(victim->most_computed, victim->computed);
    victim->computed = victim->grant = 0;
    victim->brings_kv = false;
    victim->preemptions++;
    list_prepend(queue_of(rank, victim), victim);
    rank->waiting_tokens += sequence_prompt_backlog(victim);
}

// Rounds 1 and 2. False if it had to preempt.
static bool serve_running(Plan *plan) {
    Batch *batch = &plan->rank->batch;
    Sequence *partial = batch->prefilling.first;
    if (!plan->rank->spec->prefills_first)
        plan->tokens -= (int64_t)batch_decoders(batch) * plan->lookahead;
    if (partial) {
        batch_set_grant(batch, partial, (int32_t)LESSER(tokens_to_compute(partial), plan->tokens));
        plan->tokens -= partial->grant;
    }
    bool has_preempted = false;
    for (; !batch_fits(batch, plan->lookahead, batch->kv.pages); has_preempted = true)
        preempt_one(plan->rank);
    if (has_preempted)
        reserve_after_preemption(&plan->rank->reserve, batch, plan->rank->decode_steps);
    return !has_preempted;
}

static void share_scheduled_blocks(Rank *rank, Sequence *sequence) {
    if (shares_prefix(rank, sequence))
        prefix_cache_hold(&rank->batch.cache, sequence,
                          kv_whole_blocks(&rank->batch.kv, sequence->computed + sequence->grant));
}

static PrefixHit look_up(const Plan *plan, const Sequence *sequence) {
    if (plan->config->enable_prefix_caching != TOGGLE_ON || sequence->brings_kv)
        return (PrefixHit){0};
    // The last token is always computed, since its output is needed.
    const KvLayout *kv = &plan->rank->batch.kv;
    const int32_t most_blocks = kv_whole_blocks(kv, sequence_known_tokens(sequence) - 1);
    PrefixHit hit = {0};
    if (sequence->request.prefix) {
        batch_evict(&plan->rank->batch, plan->lookahead);
        hit = prefix_cache_find(&plan->rank->batch.cache, sequence->request.prefix, most_blocks);
    }
    const int32_t stated =
        sequence->preemptions ? 0 : kv_whole_blocks(kv, sequence->request.cached_tokens);
    hit.blocks = GREATER(hit.blocks, LESSER(stated, most_blocks));
    return hit;
}

// 0 if the sequence must wait for a step with more budget.
static int32_t first_grant(const Plan *plan, int32_t wanted) {
    if (plan->config->enable_chunked_prefill == TOGGLE_ON)
        return (int32_t)LESSER(wanted, plan->tokens);
    const bool goes_alone = plan->rank->spec->may_overrun && !plan->rank->batch.prefilling_count;
    return wanted <= plan->tokens || goes_alone ? wanted : 0;
}

static bool has_room(const Plan *plan, int64_t tokens, PrefixHit hit, int64_t reserved_pages) {
    const Batch *batch = &plan->rank->batch;
    const int64_t needed =
        kv_pages_for(&batch->kv, tokens) - batch->kv.full_pages * hit.pinned_blocks;
    const int64_t kept_free = batch_size(batch) ? plan->rank->spec->watermark_pages : 0;
    return batch_fits(batch, plan->lookahead,
                      batch->kv.pages - needed - kept_free - reserved_pages);
}

// At a steady share, the batch and its reserve together only grow, so a request that must wait now
// must wait until the batch changes. While the share falls, any step may let it in.
static bool has_room_for_replies(Plan *plan, const Sequence *sequence, PrefixHit hit) {
    const Rank *rank = plan->rank;
    const Reserve *reserve = &rank->reserve;
    const KvLayout *kv = &rank->batch.kv;
    const int64_t saved_pages = kv->full_pages * rank->batch.cache.saved_blocks;
    if (reserve_surely_fits(reserve, sequence,
                            kv->pages + saved_pages - rank->spec->watermark_pages))
        return true;
    const int64_t tokens = reserve_newcomer_tokens(reserve, sequence);
    if (!has_room(plan, tokens, hit, 0))
        return false;
    plan->may_repeat &= !reserve_is_falling(reserve, rank->decode_steps);
    return has_room(plan, tokens, hit, reserve_pages(reserve, &rank->batch, rank->decode_steps));
}

static bool try_to_admit(Plan *plan, Sequence *sequence, Ticks now) {
    const PrefixHit hit = look_up(plan, sequence);
    const int32_t known = sequence_known_tokens(sequence);
    const int32_t on_gpu =
        GREATER(sequence->computed, hit.blocks * plan->rank->batch.kv.block_tokens);
    const int32_t on_host =
        plan->rank->host.capacity_blocks
            ? host_cache_find(&plan->rank->host, &plan->rank->batch.kv, sequence)
            : 0;
    const int32_t computed = GREATER(on_gpu, on_host);
    const int32_t grant = first_grant(plan, known - computed);
    const bool needs_all = plan->config->scheduler_reserve_full_isl == TOGGLE_ON;
    Reserve *reserve = &plan->rank->reserve;
    if (!grant ||
        !(reserve->is_kept ? has_room_for_replies(plan, sequence, hit)
                           : has_room(plan, needs_all ? known : computed + grant, hit, 0))) {
        // Idle cached blocks count towards the hit, and any step may evict them. The request would
        // then ask for a different amount, so it has to be tried again at each step.
        plan->may_repeat &= hit.blocks == hit.pinned_blocks;
        return false;
    }
    scheduler_withdraw(plan->rank, sequence);
    if (reserve->is_kept)
        reserve_count(reserve, sequence, 1);
    if (sequence->first_scheduled == NOT_YET) {
        sequence->first_scheduled = now;
        sequence->cached = computed;
    }
    sequence->computed = computed;
    sequence->grant = grant;
    batch_add_prefilling(&plan->rank->batch, sequence);
    share_scheduled_blocks(plan->rank, sequence);
    plan->tokens -= grant;
    plan->loaded_tokens += computed - on_gpu;
    return true;
}

// The head of a queue, if the plan knows of it. The next plan will.
static Sequence *known_head(Plan *plan, const SequenceList *queue) {
    if (!queue->first || queue->first->queued_at <= plan->made_at)
        return queue->first;
    plan->may_repeat = false;
    return NULL;
}

static Sequence *next_in_line(Plan *plan) {
    Sequence *next = NULL;
    for (int priority = 0; !next && priority < PRIORITY_COUNT; priority++)
        if (!(next = known_head(plan, &plan->rank->resuming[priority])))
            next = known_head(plan, &plan->rank->waiting[priority]);
    return next;
}

// Round 3. Nobody overtakes: admission stops at the first request that cannot start.
static void admit_waiting(Plan *plan, Ticks now) {
    const Batch *batch = &plan->rank->batch;
    if (plan->config->batching == BATCHING_STATIC && batch_size(batch))
        return;
    const int64_t most = LESSER(plan->seats, plan->rank->requests);
    while (plan->tokens > 0 && batch_size(batch) < most) {
        Sequence *next = next_in_line(plan);
        if (!next || !try_to_admit(plan, next, now))
            return;
    }
}

static void add_chunk(Rank *rank, const Sequence *sequence) {
    const bool is_last = sequence->grant == tokens_to_compute(sequence);
    step_add_chunk(&rank->step, &rank->spec->pricing,
                   (Chunk){sequence->computed, sequence->grant, is_last, sequence->brings_kv});
}

static void describe_step(Rank *rank, int32_t lookahead) {
    const Batch *batch = &rank->batch;
    const Pricing *pricing = &rank->spec->pricing;
    if (rank->spec->prefills_first && batch->prefilling_count) {
        pricing_decode_step(pricing, 0, 0, &rank->step);
    } else {
        pricing_decode_step(pricing, batch_decoders(batch), batch_context(batch, lookahead),
                            &rank->step);
        for (int edge = 0; pricing->has_edges && edge < EDGE_COUNT; edge++) {
            rank->step.edge_contexts[edge] =
                batch_edge_context(batch, (ContextEdge)edge, lookahead);
            rank->step.edge_decoders[edge] = batch->edge_contexts[edge].count;
        }
    }
    for (const Sequence *sequence = batch->prefilling.first; sequence; sequence = sequence->next)
        add_chunk(rank, sequence);
}

// Until a decoder reaches a milestone, or the next step would not fit the cache.
static int64_t steps_until_decision(const Batch *batch) {
    int64_t too_many = heap_least_key(&batch->milestones) - batch->progress;
    if (batch_fits(batch, too_many, batch->kv.pages))
        return too_many;
    int64_t fitting = 1;
    while (too_many - fitting > 1) {
        const int64_t middle = (fitting + too_many) / 2;
        *(batch_fits(batch, middle, batch->kv.pages) ? &fitting : &too_many) = middle;
    }
    return fitting;
}

int64_t scheduler_plan(Rank *rank, const BatchLimits *limits, Ticks now) {
    const ReplicaSpec *spec = rank->spec;
    const Batch *batch = &rank->batch;
    Plan plan = {.rank = rank,
                 .config = spec->config,
                 .seats = limits->seats,
                 .tokens = limits->tokens,
                 .lookahead = 1 + spec->config->drafts,
                 .made_at = scheduler_is_ahead(rank) ? rank->last_step_start : now,
                 .may_repeat = spec->leaps};
    const bool kept_all = serve_running(&plan);
    if (batch->prefilling.first)
        share_scheduled_blocks(rank, batch->prefilling.first);
    if (rank->requests > batch_size(batch) && (kept_all || !batch_size(batch)))
        admit_waiting(&plan, now);
    if (!batch_size(batch)) {
        reserve_restart(&rank->reserve, rank->decode_steps);
        return 0;
    }
    describe_step(rank, plan.lookahead);
    rank->step.loaded_tokens = plan.loaded_tokens;
    rank->log->loaded_tokens += plan.loaded_tokens;
    const bool repeats = plan.may_repeat && kept_all && !batch->prefilling_count;
    return repeats ? steps_until_decision(batch) : 1;
}
