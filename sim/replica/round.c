#include "sim/replica/round.h"

#include "sim/replica/chunk.h"

static Round pad_decoders(const Rank *ranks) {
    const ReplicaSpec *spec = ranks->spec;
    int32_t most = 1;
    for (int32_t i = 0; i < spec->pricing.ranks; i++)
        most = GREATER(most, ranks[i].step.decoders);
    for (int32_t i = 0; i < spec->pricing.ranks; i++) {
        spec->round_parts[i] = ranks[i].step;
        spec->round_parts[i].shape.sequences = most;
    }
    return (Round){.parts = spec->round_parts, .batches = 1, .only_decodes = true};
}

// `parts` is the rank's first micro-batch, and each next one lies `ranks` further on.
static void spread_decoders(const Rank *rank, Step *parts) {
    const Pricing *pricing = &rank->spec->pricing;
    const Batch *batch = &rank->batch;
    const int32_t all = rank->step.decoders, lookahead = 1 + pricing->drafts;
    for (int32_t i = 0; i < pricing->stages; i++, parts += pricing->ranks) {
        const int32_t decoders = (all + pricing->stages - 1 - i) / pricing->stages;
        pricing_decode_step(pricing, decoders, 0, parts);
        if (!decoders)
            continue;
        parts->context = batch_context(batch, lookahead) * decoders / all;
        for (int edge = 0; pricing->has_edges && edge < EDGE_COUNT; edge++)
            parts->edge_contexts[edge] =
                batch_edge_context(batch, (ContextEdge)edge, lookahead) * decoders / all;
    }
}

static Step *emptiest(const Pricing *pricing, Step *parts) {
    Step *best = parts;
    for (int32_t i = 0; i < pricing->stages; i++, parts += pricing->ranks)
        best = parts->shape.tokens < best->shape.tokens ? parts : best;
    return best;
}

// Gives whether the prompt ends in this round, after passing through it in several chunks.
static bool spread_prompt(const Rank *rank, const Sequence *sequence, int64_t budget, Step *parts) {
    const Pricing *pricing = &rank->spec->pricing;
    const bool may_split = rank->spec->config->enable_chunked_prefill == TOGGLE_ON;
    const int64_t end = sequence->computed + sequence->grant;
    Chunk chunk = {.start = sequence->computed, .brings_kv = sequence->brings_kv};
    for (; chunk.start < end; chunk.start += chunk.tokens) {
        Step *part = emptiest(pricing, parts);
        const int64_t room = budget - part->shape.tokens, left = end - chunk.start;
        chunk.tokens = may_split && room > 0 ? LESSER(left, room) : left;
        chunk.is_last = chunk.start + chunk.tokens == sequence_known_tokens(sequence);
        step_add_chunk(part, pricing, chunk);
    }
    return chunk.is_last && chunk.tokens < sequence->grant;
}

// Gives whether the pipeline drains: no prompt waits to follow one whose chunks are strung out.
static bool split_step(const Rank *rank, int64_t budget, Step *parts) {
    bool is_strung_out = false;
    spread_decoders(rank, parts);
    parts->loaded_tokens = rank->step.loaded_tokens;
    for (const Sequence *sequence = rank->batch.prefilling.first; sequence;
         sequence = sequence->next)
        is_strung_out = spread_prompt(rank, sequence, budget, parts);
    return is_strung_out && rank->requests == batch_size(&rank->batch);
}

// Makes one micro-batch of every rank run side by side. False if none of them has a token.
static bool join_ranks(const ReplicaSpec *spec, Step *parts) {
    const Deployment *deployment = &spec->config->deployment;
    Step *end = parts + spec->pricing.ranks;
    int64_t most = 0, tokens = 0;
    for (const Step *part = parts; part < end; part++)
        most = GREATER(most, part->shape.tokens);
    const bool pads = !deployment->is_eager && most <= deployment->engine.rules.rank_padding_tokens;
    for (Step *part = parts; part < end; part++) {
        if (!part->shape.tokens)
            pricing_decode_step(&spec->pricing, 1, 0, part);
        part->only_decodes = false;
        part->shape.tokens = GREATER(part->shape.tokens, pads ? most : 0);
        tokens += part->shape.tokens;
    }
    for (Step *part = parts; part < end; part++)
        part->shape.expert_tokens = tokens;
    return most > 0;
}

Round round_lay_out(const Rank *ranks, const BatchLimits *limits) {
    const Pricing *pricing = &ranks->spec->pricing;
    bool only_decodes = true;
    for (int32_t i = 0; i < pricing->ranks; i++)
        only_decodes &= ranks[i].step.only_decodes;
    if (only_decodes)
        return pad_decoders(ranks);
    Step *parts = ranks->spec->round_parts;
    Round round = {.parts = parts};
    for (int32_t i = 0; i < pricing->ranks; i++) {
        if (pricing->stages > 1)
            round.drains |= split_step(&ranks[i], limits->tokens / pricing->stages, &parts[i]);
        else
            parts[i] = ranks[i].step;
    }
    // Micro-batches fill from the first, so the empty ones come last.
    for (; round.batches < pricing->stages && join_ranks(ranks->spec, parts);
         parts += pricing->ranks)
        round.batches++;
    return round;
}
