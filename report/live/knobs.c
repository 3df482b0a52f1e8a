#include "report/live/knobs.h"

#include "base/memory.h"
#include "report/charts/plot.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINEAR_STEPS = 16, LEAST_TOP_BATCH = 256 };

const KnobInfo knob_infos[KNOB_COUNT] = {
    [KNOB_CAP] = {"cap", "W", CHANGE_POWER_CAP, false},
    [KNOB_CLOCK] = {"clock", "MHz", CHANGE_CLOCK, false},
    [KNOB_BATCH] = {"batch", "limit", CHANGE_MAX_NUM_SEQS, true},
    [KNOB_LOAD] = {"load", "×", CHANGE_LOAD, true},
};

static Amount configured(const PoolConfig *pool, LiveKnob knob) {
    if (knob == KNOB_BATCH || knob == KNOB_LOAD)
        return (Amount){.value = knob == KNOB_BATCH ? (double)pool->max_num_seqs : 1};
    return knob == KNOB_CAP ? pool->power_cap : pool->clock;
}

// The amount has been checked.
static double value_of(const PoolConfig *pool, LiveKnob knob, Amount amount) {
    Error unused;
    double value = amount.value;
    int32_t clock = 0;
    if (knob == KNOB_CAP)
        pool_cap_w(pool, amount, &value, &unused);
    else if (knob == KNOB_CLOCK && pool_clock(pool, amount, &clock, &unused))
        value = gpu_clock_mhz(&pool->deployment.gpu, clock);
    return value;
}

double knobs_value(const Knobs *knobs, LiveKnob knob) {
    const PoolConfig *pool = &knobs->config->pools[knobs->pool];
    Amount amount = configured(pool, knob);
    for (size_t i = 0; i < knobs->in_force.count; i++) {
        const Change *change = &knobs->in_force.items[i];
        if (change->kind == knob_infos[knob].kind &&
            change_reaches(change, knob == KNOB_LOAD ? 0 : knobs->pool))
            amount = change->value;
    }
    return value_of(pool, knob, amount);
}

static void add_notch(Notches *notches, double value) {
    int place = 0;
    while (place < notches->count && notches->values[place] < value)
        place++;
    if (notches->count == MOST_NOTCHES ||
        (place < notches->count && notches->values[place] == value))
        return;
    memmove(&notches->values[place + 1], &notches->values[place],
            (size_t)(notches->count++ - place) * sizeof(double));
    notches->values[place] = value;
}

// Both ends, and round numbers between them.
static void add_range(Notches *notches, const PoolConfig *pool, LiveKnob knob, double least,
                      double most) {
    add_notch(notches, value_of(pool, knob, (Amount){.value = least}));
    add_notch(notches, value_of(pool, knob, (Amount){.value = most}));
    const double step = round_up_125(fmax(most - least, 1) / MOST_LINEAR_STEPS);
    for (int i = (int)ceil(least / step + 0.3); (i + 0.3) * step < most; i++)
        add_notch(notches, value_of(pool, knob, (Amount){.value = i * step}));
}

Notches knobs_notches(const Knobs *knobs, LiveKnob knob) {
    static const double loads[] = {0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.5, 2, 3, 5, 10};
    const PoolConfig *pool = &knobs->config->pools[knobs->pool];
    const Gpu *gpu = &pool->deployment.gpu;
    Notches notches = {0};
    add_notch(&notches, value_of(pool, knob, configured(pool, knob)));
    if (knob == KNOB_CAP)
        add_range(&notches, pool, knob, gpu->min_cap_w, gpu->rated_w);
    if (knob == KNOB_CLOCK)
        add_range(&notches, pool, knob, gpu->min_clock_mhz, gpu->max_clock_mhz);
    const int64_t top_batch = GREATER(pool->max_num_seqs, LEAST_TOP_BATCH);
    for (int64_t batch = 1; knob == KNOB_BATCH && batch <= top_batch; batch *= 2)
        add_notch(&notches, (double)batch);
    for (size_t i = 0; knob == KNOB_LOAD && i < COUNT_OF(loads); i++)
        add_notch(&notches, loads[i]);
    return notches;
}

Change knobs_change(const Knobs *knobs, LiveKnob knob, double value) {
    const PoolConfig *pool = &knobs->config->pools[knobs->pool];
    const bool is_for_all = knob == KNOB_LOAD || knobs->config->pool_count == 1;
    const bool lifts = knob <= KNOB_CLOCK && value >= value_of(pool, knob, (Amount){.value = NAN});
    return (Change){.kind = knob_infos[knob].kind,
                    .target = is_for_all ? CHANGE_ALL : (int32_t)knobs->pool,
                    .value.value = lifts ? NAN : value};
}

NumberText knob_text(LiveKnob knob, double value) {
    static const char *const units[KNOB_COUNT] = {" W", " MHz", "", "×"};
    NumberText text;
    snprintf(text.chars, sizeof text.chars, "%.*g%s", knob == KNOB_BATCH ? 7 : 4, value,
             units[knob]);
    return text;
}

// Appends `change`, in place of any like it from `first` on.
static void supersede(Changes *changes, size_t first, const Change *change) {
    size_t kept = first;
    for (size_t i = first; i < changes->count; i++)
        if (changes->items[i].kind != change->kind || changes->items[i].target != change->target)
            changes->items[kept++] = changes->items[i];
    changes->count = kept;
    *APPEND(changes->items, changes->count) = *change;
}

static void put_in_force(Knobs *knobs, const Change *change) {
    supersede(&knobs->in_force, 0, change);
    knobs->last_change = change->at;
}

bool knobs_turn(Knobs *knobs, LiveKnob knob, bool up, Ticks now, Error *error) {
    const Notches notches = knobs_notches(knobs, knob);
    const double value = knobs_value(knobs, knob);
    knobs->selected = knob;
    for (int i = 0; i < notches.count; i++) {
        const double notch = notches.values[up ? i : notches.count - 1 - i];
        if (up ? notch <= value : notch >= value)
            continue;
        Change change = knobs_change(knobs, knob, notch);
        change.at = now;
        if (!change_check(knobs->config, &change, error))
            return false;
        supersede(&knobs->moves, knobs->moves_sent, &change);
        put_in_force(knobs, &change);
        return true;
    }
    return FAIL(error, "The %s cannot go %s than %s.", knob_infos[knob].name,
                up ? "higher" : "lower", knob_text(knob, value).chars);
}

void knobs_send(Knobs *knobs, Sim *sim) {
    while (knobs->moves_sent < knobs->moves.count)
        sim_change(sim, &knobs->moves.items[knobs->moves_sent++]);
}

void knobs_follow_schedule(Knobs *knobs, Ticks now) {
    const SimConfig *config = knobs->config;
    while (knobs->scheduled_seen < config->change_count &&
           config->changes[knobs->scheduled_seen].at <= now)
        put_in_force(knobs, &config->changes[knobs->scheduled_seen++]);
}

void knobs_free(Knobs *knobs) {
    free(knobs->in_force.items);
    free(knobs->moves.items);
}
