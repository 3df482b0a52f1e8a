#include "sim/replica/lane.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "sim/replica/round.h"

#include <string.h>

// vLLM's ranks ask one another this often whether all are out of work, and step on until then.
enum { STEPS_BETWEEN_ROLL_CALLS = 32 };

void lane_init(Lane *lane, Rank *ranks, Lane *next) {
    *lane = (Lane){.spec = ranks->spec,
                   .ranks = ranks,
                   .next = next,
                   .leap_end = TICKS_NEVER,
                   .decode_clock_guess = MOST_CLOCKS - 1};
    memset(lane->clock_guesses, MOST_CLOCKS - 1, sizeof lane->clock_guesses);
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
    lane->steps_awake = 0;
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

static uint8_t *clock_guess(Lane *lane, bool only_decodes) {
    if (only_decodes)
        return &lane->decode_clock_guess;
    // Each doubling of the tokens has four guesses.
    const uint64_t tokens = (uint64_t)lane->leap.tokens / 8 + 4;
    const uint64_t doublings = (uint64_t)(61 - __builtin_clzll(tokens));
    return &lane->clock_guesses[LESSER(4 * doublings + (tokens >> doublings & 3),
                                       CLOCK_GUESSES - 1)];
}

static bool plan_step(Lane *lane, const BatchLimits *limits, Limit limit, Ticks now) {
    Leap *leap = &lane->leap;
    const Step *step = &lane->ranks->step;
    leap->steps = scheduler_plan(lane->ranks, limits, now);
    if (!leap->steps)
        return false;
    leap->decoders = step->decoders;
    leap->sequences = (int32_t)step->shape.sequences;
    leap->tokens = step->shape.tokens;
    leap->prompt_tokens = step->prompt_tokens;
    uint8_t *guess = clock_guess(lane, step->only_decodes);
    pricing_choose(&lane->spec->pricing, step, limit, *guess, leap);
    *guess = (uint8_t)leap->clock;
    return true;
}

// Sums the ranks' steps into the leap, which lasts while every one of them would repeat its own.
static void schedule_ranks(Lane *lane, const BatchLimits *limits, Ticks now) {
    const Pricing *pricing = &lane->spec->pricing;
    Leap *leap = &lane->leap;
    *leap = (Leap){0};
    for (Rank *rank = lane->ranks; rank < lane->ranks + pricing->ranks; rank++) {
        const int64_t steps = scheduler_plan(rank, limits, now);
        if (!steps) {
            pricing_decode_step(pricing, 0, 0, &rank->step);
            continue;
        }
        leap->steps = leap->steps ? LESSER(leap->steps, steps) : steps;
        leap->decoders += rank->step.decoders;
        leap->sequences += (int32_t)rank->step.shape.sequences;
        leap->tokens += rank->step.shape.tokens;
        leap->prompt_tokens += rank->step.prompt_tokens;
    }
}

OUT_OF_LINE HOT_PATH static bool plan_round(Lane *lane, const BatchLimits *limits, Limit limit,
                                            Ticks now) {
    const ReplicaSpec *spec = lane->spec;
    Leap *leap = &lane->leap;
    schedule_ranks(lane, limits, now);
    const int64_t since_roll_call = lane->steps_awake % STEPS_BETWEEN_ROLL_CALLS;
    if (!leap->steps && spec->pricing.ranks > 1 && since_roll_call)
        leap->steps = spec->leaps ? STEPS_BETWEEN_ROLL_CALLS - since_roll_call : 1;
    if (!leap->steps)
        return false;
    const Round round = round_lay_out(lane->ranks, limits);
    uint8_t *guess = clock_guess(lane, round.only_decodes);
    pricing_choose_round(&spec->pricing, &round, limit, *guess, leap, &lane->pace);
    *guess = (uint8_t)leap->clock;
    return true;
}

static bool ends_in_range(const Leap *leap) {
    if (leap->steps == 1)
        return leap->first.ticks <= TICKS_LAST - leap->start;
    const double steps = (double)leap->steps;
    const double ticks =
        steps * ((double)leap->first.ticks + (double)leap->first.ticks_growth * (steps - 1) / 2);
    return ticks <= (double)(TICKS_LAST - leap->start);
}

bool lane_plan(Lane *lane, const BatchLimits *limits, Limit limit, Ticks now) {
    Leap *leap = &lane->leap;
    if (!(lane->spec->round_parts ? plan_round(lane, limits, limit, now)
                                  : plan_step(lane, limits, limit, now)))
        return false;
    stop_resting(lane, now);
    leap->start = now;
    leap->advance = next_advance(lane, lane->spec);
    if (ends_in_range(leap))
        lane->leap_end = now + leap_ticks(leap, leap->steps);
    else
        leap->steps = 0;
    return true;
}

// The step that sets the lane's pace.
static Step *pace_of(Lane *lane) {
    return lane->spec->round_parts ? &lane->pace : &lane->ranks->step;
}

// Gives the active energy of each scheduled token, over all the steps and all the GPUs.
static double book_steps(Lane *lane, int32_t ranks, int64_t steps) {
    const Leap *leap = &lane->leap;
    if (lane->ranks->log->keeps_steps)
        logbook_add_steps(lane->ranks->log, pace_of(lane), leap, steps);
    const Elapsed done = leap_whole_steps(leap, steps);
    const double j_per_token = energy_to_j(done.active) *
                               ((double)lane->spec->lane_gpus / (double)GREATER(leap->tokens, 1));
    tally_add_steps(&lane->tally, leap, &done);
    lane->steps_awake += steps;
    for (int32_t i = 0; i < ranks; i++)
        rank_advance(&lane->ranks[i], leap, &done, j_per_token);
    return j_per_token;
}

static bool finish_ranks(Lane *lane, int32_t ranks, double j_per_token, Ticks now,
                         SequenceList *left, int32_t *requests) {
    bool has_changed = false;
    lane->leap.steps = 0;
    lane->leap_end = TICKS_NEVER;
    for (Rank *rank = lane->ranks; rank < lane->ranks + ranks; rank++) {
        const int32_t before = rank->requests;
        has_changed |= rank_finish_step(rank, j_per_token, now, left);
        *requests -= before - rank->requests;
    }
    return has_changed;
}

OUT_OF_LINE HOT_PATH static bool end_lockstep(Lane *lane, Ticks now, SequenceList *left,
                                              int32_t *requests) {
    const int32_t ranks = lane->spec->pricing.ranks;
    return finish_ranks(lane, ranks, book_steps(lane, ranks, lane->leap.steps), now, left,
                        requests);
}

// Nearly every lane has one rank, and a step that prefills is always alone. Saying so in constants
// lets the compiler drop the loops and the series' sums.
bool lane_end_leap(Lane *lane, Ticks now, SequenceList *left, int32_t *requests) {
    if (lane->spec->pricing.ranks > 1)
        return end_lockstep(lane, now, left, requests);
    const double j_per_token = lane->ranks->batch.prefilling_count
                                   ? book_steps(lane, 1, 1)
                                   : book_steps(lane, 1, lane->leap.steps);
    return finish_ranks(lane, 1, j_per_token, now, left, requests);
}

void lane_cut_short(Lane *lane, int64_t more_steps, Ticks now) {
    Leap *leap = &lane->leap;
    const int64_t done = leap_steps_done(leap, now);
    const bool is_between_steps = done && leap->start + leap_ticks(leap, done) == now;
    leap->steps = LESSER(leap->steps, done + !is_between_steps + more_steps);
    lane->leap_end = leap->start + leap_ticks(leap, leap->steps);
}

void lane_catch_up(Lane *lane) {
    const int64_t steps = lane->leap.steps - 1;
    if (steps < 1)
        return;
    book_steps(lane, lane->spec->pricing.ranks, steps);
    leap_drop(&lane->leap, steps);
    Step *step = pace_of(lane);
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
    for (int32_t i = 0; i < lane->spec->pricing.ranks; i++)
        tally.output_tokens += lane->ranks[i].other_tokens;
    return tally;
}
