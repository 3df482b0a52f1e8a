#include "sim/replica/lane.h"

#include "base/memory.h"

#include <string.h>

void lane_init(Lane *lane, const ReplicaSpec *spec, Logbook *log) {
    *lane = (Lane){.decode_clock_guess = MOST_CLOCKS - 1};
    memset(lane->clock_guesses, MOST_CLOCKS - 1, sizeof lane->clock_guesses);
    rank_init(&lane->rank, spec, log);
}

static void add_rest(const Rest *rest, Ticks now, GpuTally *tally) {
    const Ticks ticks = now - rest->since;
    tally->total += (Energy)rest->mw * ticks;
    tally->other += (Energy)rest->waking_mw * ticks;
    tally->parked_ticks += rest->is_parked ? ticks : 0;
}

static void stop_resting(Lane *lane, Ticks now) {
    if (lane->is_resting)
        add_rest(&lane->rest, now, &lane->tally);
    lane->is_resting = false;
}

void lane_rest(Lane *lane, Rest rest) {
    stop_resting(lane, rest.since);
    lane->is_resting = true;
    lane->rest = rest;
}

// Every sequence accepts the expected number of drafts, in whole tokens over several steps.
static int32_t next_advance(Lane *lane, const ReplicaSpec *spec) {
    if (!spec->config->drafts || !lane->leap.decoders)
        return 1;
    lane->drafts_owed += spec->accepted_drafts;
    const int32_t accepted = (int32_t)lane->drafts_owed;
    lane->drafts_owed -= accepted;
    return 1 + accepted;
}

static uint8_t *clock_guess(Lane *lane, const Step *step) {
    if (step->only_decodes)
        return &lane->decode_clock_guess;
    // Each doubling of the tokens has four guesses.
    const uint64_t tokens = (uint64_t)step->shape.tokens / 8 + 4;
    const uint64_t doublings = (uint64_t)(61 - __builtin_clzll(tokens));
    return &lane->clock_guesses[LESSER(4 * doublings + (tokens >> doublings & 3),
                                       CLOCK_GUESSES - 1)];
}

bool lane_plan(Lane *lane, const BatchLimits *limits, Limit limit, Ticks now) {
    Leap *leap = &lane->leap;
    const ReplicaSpec *spec = lane->rank.spec;
    const Step *step = &lane->rank.step;
    leap->steps = scheduler_plan(&lane->rank, limits, now);
    if (!leap->steps)
        return false;
    stop_resting(lane, now);
    leap->start = now;
    leap->decoders = step->decoders;
    leap->sequences = (int32_t)step->shape.sequences;
    leap->tokens = step->shape.tokens;
    leap->prompt_tokens = step->prompt_tokens;
    leap->advance = next_advance(lane, spec);
    uint8_t *guess = clock_guess(lane, step);
    pricing_choose(&spec->pricing, step, limit, *guess, leap);
    *guess = (uint8_t)leap->clock;
    return true;
}

// Gives the active energy of each scheduled token, over all the steps and all the GPUs.
static double book_steps(Lane *lane, int64_t steps) {
    const Leap *leap = &lane->leap;
    Rank *rank = &lane->rank;
    if (rank->log->keeps_steps)
        logbook_add_steps(rank->log, &rank->step, leap, steps);
    const Elapsed done = leap_whole_steps(leap, steps);
    const double j_per_token = energy_to_j(done.active) *
                               (double)rank->spec->config->tensor_parallel_size /
                               (double)leap->tokens;
    tally_add_steps(&lane->tally, leap, &done);
    rank_advance(rank, leap, &done, j_per_token);
    return j_per_token;
}

bool lane_end_leap(Lane *lane, Ticks now, SequenceList *left) {
    // A step that prefills is always alone. Saying so lets the compiler drop the series' sums.
    const double j_per_token = lane->rank.batch.prefilling_count
                                   ? book_steps(lane, 1)
                                   : book_steps(lane, lane->leap.steps);
    lane->leap.steps = 0;
    return rank_finish_step(&lane->rank, j_per_token, now, left);
}

void lane_cut_short(Lane *lane, Ticks now) {
    Leap *leap = &lane->leap;
    const int64_t done = leap_steps_done(leap, now);
    const bool is_between_steps = done && leap->start + leap_ticks(leap, done) == now;
    leap->steps = done + !is_between_steps;
}

void lane_catch_up(Lane *lane) {
    const int64_t steps = lane->leap.steps - 1;
    if (steps < 1)
        return;
    book_steps(lane, steps);
    leap_drop(&lane->leap, steps);
    Step *step = &lane->rank.step;
    step->context += steps * step->decoders;
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        step->edge_contexts[edge] += steps * step->edge_decoders[edge];
}

Energy lane_energy(const Lane *lane, Ticks now) {
    if (lane->is_resting)
        return lane->tally.total + (Energy)lane->rest.mw * (now - lane->rest.since);
    const Elapsed elapsed = leap_until(&lane->leap, now);
    return lane->tally.total + elapsed.active + (Energy)lane->leap.idle_mw * elapsed.ticks;
}

GpuTally lane_tally(const Lane *lane, Ticks now) {
    GpuTally tally = lane->tally;
    if (lane->is_resting) {
        add_rest(&lane->rest, now, &tally);
    } else {
        const Elapsed elapsed = leap_until(&lane->leap, now);
        tally_add_steps(&tally, &lane->leap, &elapsed);
    }
    tally.output_tokens += lane->rank.other_tokens;
    return tally;
}
