// POLCA (Patel et al., arXiv 2308.12908). Its clocks are an A100's, here as shares of 1410 MHz.
// The paper never releases the brake or clears its flags: here each step down waits until the last
// order shows in the readings, since a braked row reads low whatever its load.
#include "sim/row_control.h"

#include "base/memory.h"

#include <math.h>

typedef struct {
    double t1, t2, hysteresis;
    double t1_low_clock, t2_low_clock, t2_high_clock, brake_clock;
    double brake_delay_s;
} Settings;

typedef enum { STAGE_FREE, STAGE_T1, STAGE_T2_LOW, STAGE_T2_ALL, STAGE_BRAKED } Stage;

typedef struct {
    Stage stage;
    int32_t wait_s;
} State;

#define SHARE(key, member, ...)                                                                    \
    FIELD_NUMBER(Settings, key, member, UNIT_FRACTION, 0, 1, __VA_ARGS__)

static const Field fields[] = {
    SHARE("row_policy_polca_t1", t1, .fallback = "80%",
          .help = "Above this share of the budget, low priority slows"),
    SHARE("row_policy_polca_t2", t2, .fallback = "89%",
          .help = "Above this share, low priority slows further, and then high priority"),
    SHARE("row_policy_polca_hysteresis", hysteresis, .fallback = "5%",
          .help = "Each threshold is released this far below itself"),
    SHARE("row_policy_polca_t1_low_clock", t1_low_clock, .fallback = "90.4%",
          .help = "Low priority's share of the top clock above T1"),
    SHARE("row_policy_polca_t2_low_clock", t2_low_clock, .fallback = "78.7%",
          .help = "Low priority's share of the top clock above T2"),
    SHARE("row_policy_polca_t2_high_clock", t2_high_clock, .fallback = "92.6%",
          .help = "High priority's share of the top clock while the row stays above T2"),
    SHARE("row_policy_polca_brake_clock", brake_clock, .fallback = "20.4%",
          .help = "Every GPU's share of the top clock once the row passes its budget"),
    FIELD_NUMBER(Settings, "row_policy_polca_brake_delay", brake_delay_s, UNIT_SECONDS, 0, 600,
                 .fallback = "5s", .help = "How long the brake takes to come on or off"),
    {0},
};

static bool check(const void *given, Error *error) {
    const Settings *settings = given;
    if (settings->t1 > settings->t2)
        return FAIL(error, "row_policy_polca_t1: it is above row_policy_polca_t2; lower it");
    if (settings->hysteresis >= settings->t1)
        return FAIL(error, "row_policy_polca_hysteresis: T1 could never be released; keep it below "
                           "row_policy_polca_t1");
    return row_check_seconds("row_policy_polca_brake_delay", settings->brake_delay_s, error);
}

// The stage that this reading calls for, at the least.
static Stage stage_called_for(const Settings *settings, Stage stage, double load) {
    if (load > 1)
        return STAGE_BRAKED;
    if (load > settings->t2)
        return stage >= STAGE_T2_LOW ? STAGE_T2_ALL : STAGE_T2_LOW;
    return load > settings->t1 ? STAGE_T1 : STAGE_FREE;
}

static Stage stage_released_to(const Settings *settings, Stage stage, double load) {
    if (stage == STAGE_BRAKED)
        return load > 1 ? STAGE_BRAKED : STAGE_T2_ALL;
    if (load < settings->t1 - settings->hysteresis)
        return STAGE_FREE;
    return load < settings->t2 - settings->hysteresis ? LESSER(stage, STAGE_T1) : stage;
}

static void move_to(Stage stage, State *state, const RowReading *reading, const RowOrders *orders) {
    int32_t delay_s = 0;
    if (LESSER(stage, STAGE_T2_ALL) != LESSER(state->stage, STAGE_T2_ALL))
        delay_s = reading->delay_s;
    if (stage == STAGE_BRAKED || state->stage == STAGE_BRAKED)
        delay_s = GREATER(delay_s, orders->brake_delay_s);
    *state = (State){stage, GREATER(state->wait_s, row_round_trip_s(reading, delay_s))};
}

static double clock_share(const Settings *settings, Stage stage, Priority priority) {
    if (priority == PRIORITY_HIGH)
        return stage >= STAGE_T2_ALL ? settings->t2_high_clock : 1;
    if (stage >= STAGE_T2_LOW)
        return settings->t2_low_clock;
    return stage == STAGE_T1 ? settings->t1_low_clock : 1;
}

static void decide(const void *given, void *memory, const RowReading *reading, RowOrders *orders) {
    const Settings *settings = given;
    State *state = memory;
    const double load = reading->power_w / reading->budget_w;
    orders->brake_delay_s = (int32_t)settings->brake_delay_s;
    state->wait_s -= state->wait_s > 0;
    Stage stage = stage_called_for(settings, state->stage, load);
    if (stage <= state->stage)
        stage = state->wait_s ? state->stage : stage_released_to(settings, state->stage, load);
    if (stage != state->stage)
        move_to(stage, state, reading, orders);
    orders->brake_clock_share = stage == STAGE_BRAKED ? settings->brake_clock : 1;
    for (size_t i = 0; i < reading->count; i++)
        orders->limits[i].clock_share = clock_share(settings, stage, reading->members[i].priority);
}

const Policy row_polca = {
    .kind = POLICY_ROW,
    .name = "polca",
    .help = "Locks clocks at two thresholds, low priority first, and brakes the row above its "
            "budget",
    .fields = fields,
    .state_size = sizeof(State),
    .row = &(const RowControl){.telemetry_lag_s = 2,
                               .actuation_delay_s = 40,
                               .published_gain = 0.3,
                               .ranks_priorities = true,
                               .check = check,
                               .decide = decide},
};
