// After TAPAS (Stojkovic et al., arXiv 2501.02600): it routes away from replicas that endanger a
// row's power, its cooling or a GPU's temperature, and then reconfigures them. Here a power cap is
// the only reconfiguration, and every constant is assumed.
#include "sim/row_control.h"

#include <math.h>

typedef struct {
    double steer_above, trigger, target, low_floor, margin_c;
} Settings;

// The cut takes shares of rated power: from low priority down to its floor, then from high priority
// down to the same, then from both.
typedef struct {
    double cut;
    int64_t wait_s;
} State;

// Caps move in steps, so that small drifts do not interrupt the GPUs.
static const double CUT_STEP = 1.0 / 256, HEAT_CAP_STEP_W = 5;

#define SHARE(key, member, most, ...)                                                              \
    FIELD_NUMBER(Settings, key, member, UNIT_FRACTION, 0.1, most, __VA_ARGS__)

static const Field fields[] = {
    SHARE("row_policy_tapas_steer_above", steer_above, 2, .fallback = "90%",
          .help = "Requests avoid a row above this share of its budget or its cooling"),
    SHARE("row_policy_tapas_trigger", trigger, 2, .fallback = "99%",
          .help = "Above this share of either, the replicas that draw most are capped"),
    SHARE("row_policy_tapas_target", target, 2, .fallback = "97%",
          .help = "The share that the caps aim for"),
    SHARE("row_policy_tapas_low_floor", low_floor, 1, .fallback = "60%",
          .help = "Low priority is capped down to this share of its rating before high is touched"),
    FIELD_NUMBER(Settings, "row_policy_tapas_margin", margin_c, UNIT_CELSIUS, 0.1,
                 WARM_BAND_C / 2.0, .fallback = "2",
                 .help = "How far below heat_throttle it holds each GPU"),
    {0},
};

static bool check(const void *given, Error *error) {
    const Settings *settings = given;
    return settings->target <= settings->trigger ||
           FAIL(error, "row_policy_tapas_target: it is above row_policy_tapas_trigger; lower it");
}

static double cap_at(const Settings *settings, const RowMember *member, double cut) {
    const double low_first = 1 - settings->low_floor;
    const double high_share = fmin(1 + low_first - cut, 1);
    if (member->priority == PRIORITY_HIGH)
        return row_cap_w(member, high_share);
    return row_cap_w(member, fmin(fmax(1 - cut, settings->low_floor), high_share));
}

// The row's power if the cut changed. It errs high: a replica is taken to use all that it gains.
static double predicted_w(const Settings *settings, const RowReading *reading, double from,
                          double to) {
    double watts = reading->power_w;
    for (size_t i = 0; i < reading->count; i++) {
        const RowMember *member = &reading->members[i];
        const double before_w = cap_at(settings, member, from);
        const double after_w = cap_at(settings, member, to);
        const double drawn_w = fmin(reading->readings[i].gpu_w, before_w);
        watts += row_member_weight(member) *
                 (after_w > before_w ? after_w - before_w : fmin(after_w - drawn_w, 0));
    }
    return watts;
}

static double least_cut_within(const Settings *settings, const RowReading *reading, double from,
                               double target_w) {
    int32_t too_little = -1, enough = (int32_t)ceil((2 - settings->low_floor) / CUT_STEP);
    while (enough - too_little > 1) {
        const int32_t steps = (too_little + enough) / 2;
        const bool fits = predicted_w(settings, reading, from, steps * CUT_STEP) <= target_w;
        *(fits ? &enough : &too_little) = steps;
    }
    return enough * CUT_STEP;
}

static void share_out_power(const Settings *settings, State *state, const RowReading *reading,
                            double limit_w) {
    state->wait_s -= state->wait_s > 0;
    const double target_w = settings->target * limit_w;
    const bool has_room = state->cut > 0 && reading->power_w < target_w;
    if (state->wait_s || !(has_room || reading->power_w > settings->trigger * limit_w))
        return;
    const double cut = least_cut_within(settings, reading, state->cut, target_w);
    if (cut != state->cut)
        *state = (State){cut, row_round_trip_s(reading, reading->delay_s)};
}

// For a GPU that is getting close, the power at which it would settle a margin short of throttling.
static double heat_cap_w(const Settings *settings, const RowReading *reading, size_t index) {
    const RowMember *member = &reading->members[index];
    const double hold_c = reading->throttle_c - settings->margin_c;
    if (!(reading->readings[index].gpu_c > hold_c - settings->margin_c))
        return INFINITY;
    const double watts = (hold_c - reading->inlet_c) / member->rise_c_per_w;
    return fmax(floor(watts / HEAT_CAP_STEP_W) * HEAT_CAP_STEP_W, member->gpu->min_cap_w);
}

static void decide(const void *given, void *memory, const RowReading *reading, RowOrders *orders) {
    const Settings *settings = given;
    State *state = memory;
    const double limit_w = fmin(reading->budget_w, reading->cooling_w);
    share_out_power(settings, state, reading, limit_w);
    const bool row_is_full = reading->power_w > settings->steer_above * limit_w;
    for (size_t i = 0; i < reading->count; i++) {
        const RowMember *member = &reading->members[i];
        const double rated_w = member->gpu->rated_w, for_heat_w = heat_cap_w(settings, reading, i);
        const double cap_w =
            state->cut > 0 ? fmin(cap_at(settings, member, state->cut), for_heat_w) : for_heat_w;
        orders->limits[i].cap_w = cap_w < rated_w ? cap_w : INFINITY;
        orders->avoided[i] = row_is_full || for_heat_w < rated_w;
    }
}

const Policy row_tapas = {
    .kind = POLICY_ROW,
    .name = "tapas",
    .help = "Routes away from full rows and hot GPUs, then caps the replicas that draw most, low "
            "priority first",
    .fields = fields,
    .state_size = sizeof(State),
    .row = &(const RowControl){.telemetry_lag_s = 1,
                               .actuation_delay_s = 1,
                               .published_gain = 0.4,
                               .reads_replicas = true,
                               .check = check,
                               .decide = decide},
};
