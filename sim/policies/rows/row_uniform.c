// The three levels follow Dynamo (Wu et al., ISCA 2016), from memory; the delays are assumed.
#include "sim/row_control.h"

#include <math.h>

typedef struct {
    double trigger, target, release;
} Settings;

typedef struct {
    double cut; // the share of rated power that the cap takes away
    int64_t wait_s;
} State;

static const Field fields[] = {
    FIELD_NUMBER(Settings, "row_policy_uniform_trigger", trigger, UNIT_FRACTION, 0.1, 2,
                 .fallback = "99%", .help = "Capping starts above this share of the budget"),
    FIELD_NUMBER(Settings, "row_policy_uniform_target", target, UNIT_FRACTION, 0.1, 2,
                 .fallback = "95%",
                 .help = "The share of the budget that the row draws with every GPU at the cap"),
    FIELD_NUMBER(Settings, "row_policy_uniform_release", release, UNIT_FRACTION, 0.1, 2,
                 .fallback = "90%", .help = "The cap rises again below this share of the budget"),
    {0},
};

static bool check(const void *given, Error *error) {
    const Settings *settings = given;
    if (settings->target > settings->trigger)
        return FAIL(error,
                    "row_policy_uniform_target: it is above row_policy_uniform_trigger; lower it");
    return settings->release <= settings->target ||
           FAIL(error,
                "row_policy_uniform_release: it is above row_policy_uniform_target; lower it");
}

// What the members add to the row's power at their rating.
static double rated_w(const RowReading *reading) {
    double watts = 0;
    for (size_t i = 0; i < reading->count; i++)
        watts += row_member_weight(&reading->members[i]) * reading->members[i].gpu->rated_w;
    return watts;
}

// It cuts at once to a cap that is safe whatever the load, and gives back only the headroom seen.
static double next_cut(const Settings *settings, const State *state, const RowReading *reading) {
    const double target_w = settings->target * reading->budget_w;
    if (reading->power_w > settings->trigger * reading->budget_w)
        return fmax(state->cut, 1 - fmax(target_w - reading->fixed_w, 0) / rated_w(reading));
    if (state->cut > 0 && !state->wait_s &&
        reading->power_w < settings->release * reading->budget_w)
        return fmax(state->cut - (target_w - reading->power_w) / rated_w(reading), 0);
    return state->cut;
}

static void decide(const void *settings, void *memory, const RowReading *reading,
                   RowOrders *orders) {
    State *state = memory;
    state->wait_s -= state->wait_s > 0;
    const double cut = reading->count ? next_cut(settings, state, reading) : 0;
    if (cut == state->cut)
        return;
    *state = (State){cut, row_round_trip_s(reading, reading->delay_s)};
    for (size_t i = 0; i < reading->count; i++)
        orders->limits[i].cap_w = row_cap_w(&reading->members[i], 1 - cut);
}

const Policy row_uniform = {
    .kind = POLICY_ROW,
    .name = "uniform",
    .help = "Near the budget, caps every GPU of the row at one share of its rating",
    .fields = fields,
    .state_size = sizeof(State),
    .row =
        &(const RowControl){
            .telemetry_lag_s = 3, .actuation_delay_s = 2, .check = check, .decide = decide},
};
