#include "studies/calibration/tables/plausibility.h"

#include "studies/calibration/tables/metric_roles.h"

#include <math.h>
#include <stdio.h>

// Sensors read within 5%, and some boards are allowed more than their reference design.
static const double over_rating = 1.3, under_idle = 0.2, over_top_clock = 1.25;

static bool may_be_negative(MetricId id) {
    return text_starts_with(metric_table[id].name, "cost.") ||
           text_ends_with(metric_table[id].name, ".error") || id == METRIC_MARGINAL_J_PER_TOKEN;
}

static bool check_sign(MetricId id, double value, Error *error) {
    const char *name = metric_table[id].name;
    if (metric_role(id) != SHOWS_NOTHING && id != METRIC_CONTEXT_J && value <= 0)
        return FAIL(error, "%s: %g is impossible; give a value above 0, or leave the cell empty",
                    name, value);
    if (value < 0 && !may_be_negative(id))
        return FAIL(error,
                    "%s: %g is impossible, since it cannot be negative; correct it, or leave the "
                    "cell empty",
                    name, value);
    return !(value > 1 + 1e-9 && text_equal(metric_table[id].unit, "share")) ||
           FAIL(error, "%s: %g is impossible; give a share from 0 to 1", name, value);
}

static bool check_power(const Gpu *gpu, MetricId id, const char *how, double watts, Error *error) {
    if (watts > over_rating * gpu->rated_w)
        return FAIL(error,
                    "%s: %s%s for each GPU is far above the %s rating of %s; check the unit, and "
                    "whether it was summed over several GPUs",
                    metric_table[id].name, how, quantity_rounded(watts, UNIT_WATTS).chars,
                    quantity_rounded(gpu->rated_w, UNIT_WATTS).chars, gpu->name);
    return !(watts < under_idle * gpu->bare_idle_w) ||
           FAIL(error,
                "%s: %s%s for each GPU is far below the %s that %s draws idle; check the unit",
                metric_table[id].name, how, quantity_rounded(watts, UNIT_WATTS).chars,
                quantity_rounded(gpu->bare_idle_w, UNIT_WATTS).chars, gpu->name);
}

static bool check_range(const Gpu *gpu, MetricId id, double value, Error *error) {
    const MetricRole role = metric_role(id);
    if (id == METRIC_GPU_W || role == SHOWS_PROMPT_POWER || role == SHOWS_DECODE_POWER)
        return check_power(gpu, id, "", value, error);
    return role < SHOWS_CLOCK || !(value > over_top_clock * gpu->max_clock_mhz) ||
           FAIL(error,
                "%s: %g MHz is far above the top clock of %s, %g MHz; give the SM clock, in MHz",
                metric_table[id].name, value, gpu->name, gpu->max_clock_mhz);
}

// One card that can do whatever any of the fleet's can.
static Gpu widest_card(const SimConfig *config) {
    Gpu widest = config->pools[0].deployment.gpu;
    for (size_t i = 1; i < config->pool_count; i++) {
        const Gpu *gpu = &config->pools[i].deployment.gpu;
        if (!text_equal(gpu->name, widest.name))
            snprintf(widest.name, sizeof widest.name, "any of the cards");
        widest.rated_w = fmax(widest.rated_w, gpu->rated_w);
        widest.bare_idle_w = fmin(widest.bare_idle_w, gpu->bare_idle_w);
        widest.max_clock_mhz = fmax(widest.max_clock_mhz, gpu->max_clock_mhz);
    }
    return widest;
}

bool check_plausible(const Metrics *measured, const SimConfig *config, Error *error) {
    const Gpu widest = widest_card(config), *gpu = &widest;
    const double *of = measured->of;
    double gpus = 0;
    for (size_t i = 0; i < config->pool_count; i++)
        gpus += (double)pool_gpus(&config->pools[i]);
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        if (!check_sign(id, of[id], error) || !check_range(gpu, id, of[id], error))
            return false;
    return check_power(gpu, METRIC_GPU_J, "over that duration, ",
                       of[METRIC_GPU_J] / of[METRIC_DURATION] / gpus, error) &&
           check_power(gpu, METRIC_GPU_J_PER_TOKEN, "at that throughput, ",
                       of[METRIC_GPU_J_PER_TOKEN] * of[METRIC_TOKEN_RATE] / gpus, error);
}
