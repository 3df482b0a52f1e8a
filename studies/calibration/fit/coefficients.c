#include "studies/calibration/fit/coefficients.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// How far a card or an engine may be expected to lie from its prior: one standard deviation of the
// value's logarithm, or of the value itself if it is linear. All are assumed.
typedef struct {
    const char *name;
    double spread;
    FitPart part;
    bool is_linear;
} Spread;

#define CARD(name, spread)                                                                         \
    { name, spread, FIT_GPU, false }
#define CARD_LINEAR(name, spread)                                                                  \
    { name, spread, FIT_GPU, true }
#define ENGINE(name, spread)                                                                       \
    { name, spread, FIT_ENGINE, false }

static const Spread spreads[] = {
    CARD("bare_idle_power", 0.15),
    CARD("context_power", 0.3),
    CARD("knee_clock", 0.08),
    CARD("plateau_clock", 0.05),
    CARD("low_voltage", 0.06),
    CARD_LINEAR("voltage_bend", 0.3),
    CARD_LINEAR("idle_clock_share", 0.15),
    CARD("weight_efficiency", 0.1),
    CARD("kv_efficiency", 0.1),
    CARD("weight_knee", 0.25),
    CARD("kv_knee", 0.25),
    CARD("matmul_efficiency", 0.15),
    CARD("attention_efficiency", 0.3),
    CARD("layer_time", 0.4),
    CARD("qk_norm_time", 0.5),
    CARD_LINEAR("layer_clock_share", 0.2),
    CARD("activation_bytes", 0.5),
    CARD("sampler_bytes", 0.7),
    CARD("sequence_tokens", 0.7),
    CARD("all_reduce_time", 0.5),
    CARD("link_efficiency", 0.3),
    CARD("host_slowdown", 0.3),
    CARD("expert_read_efficiency", 0.15),
    CARD("expert_efficiency", 0.4),
    CARD("moe_layer_time", 0.5),
    CARD("dispatch_bytes", 0.5),
    CARD("routing_skew", 0.1),
    CARD("expert_imbalance", 0.3),
    CARD("padded_rows", 0.5),
    CARD("fp8_read_speed", 0.15),
    CARD("fp8_math_speed", 0.15),
    CARD("fp8_byte_energy", 0.1),
    CARD("int8_read_speed", 0.15),
    CARD("int8_math_speed", 0.15),
    CARD("int8_byte_energy", 0.1),
    CARD("int4_read_speed", 0.15),
    CARD("int4_math_speed", 0.3),
    CARD("int4_byte_energy", 0.4),
    CARD("mxfp4_read_speed", 0.15),
    CARD("mxfp4_math_speed", 0.3),
    CARD("mxfp4_byte_energy", 0.4),
    CARD("busy_power", 1),
    CARD("work_power", 0.4),
    CARD("wait_power", 0.4),
    CARD("byte_pj", 0.2),
    CARD_LINEAR("byte_core_share", 0.15),
    CARD("flop_pj", 0.25),
    CARD("stream_energy", 0.4),
    CARD("padded_row_energy", 0.4),
    ENGINE("sync_time", 0.5),
    ENGINE("step_time", 0.5),
    ENGINE("sequence_time", 0.5),
    ENGINE("prompt_time", 0.7),
    ENGINE("layer_time", 0.7),
    ENGINE("prompt_layer_time", 0.7),
    ENGINE("route_time", 1),
    ENGINE("used_expert_time", 1),
    ENGINE("kv_copies", 0.7),
    ENGINE("score_bytes", 0.7),
    ENGINE("unfused_bytes", 0.7),
};
_Static_assert(COUNT_OF(spreads) <= MOST_COEFFICIENTS, "raise MOST_COEFFICIENTS");

static const double farthest = 8;   // standard deviations
static const double rounding = 0.1; // the half-width of the corner at a bound, as a coordinate

const void *candidate_part(const Candidate *candidate, FitPart part) {
    return part == FIT_GPU ? (const void *)&candidate->gpu : (const void *)&candidate->engine;
}

static double *member_of(const Coefficient *coefficient, Candidate *candidate) {
    char *object =
        coefficient->part == FIT_GPU ? (char *)&candidate->gpu : (char *)&candidate->engine;
    return (double *)(void *)(object + coefficient->field->offset);
}

static double coordinate_of(const Coefficient *coefficient, double value) {
    const double distance =
        coefficient->is_linear ? value - coefficient->prior : log(value / coefficient->prior);
    return fmin(fmax(distance / coefficient->spread, -farthest), farthest);
}

// Narrows a field's bounds so that gpu_finish accepts any mix of values.
static void keep_card_sound(const Gpu *gpu, const char *name, double *least, double *most) {
    const double plateau_mhz = fmin(gpu->plateau_mhz, gpu->max_clock_mhz);
    const double quarter_mhz = (plateau_mhz - gpu->knee_mhz) / 4;
    const double headroom_w = gpu->rated_w - gpu->bare_idle_w - gpu->context_w;
    if (text_equal(name, "knee_clock")) {
        *most = gpu->knee_mhz + 2 * quarter_mhz;
    } else if (text_equal(name, "plateau_clock")) {
        *least = plateau_mhz - quarter_mhz;
        *most = fmax(gpu->plateau_mhz, gpu->max_clock_mhz);
    } else if (text_equal(name, "bare_idle_power")) {
        *most = gpu->bare_idle_w + headroom_w / 3;
    } else if (text_equal(name, "context_power")) {
        *most = gpu->context_w + headroom_w / 3;
    }
}

static void add_coefficient(const Spread *spread, const Candidate *prior, Coefficients *list) {
    const Field *field =
        fields_find(spread->part == FIT_GPU ? gpu_fields : engine_fields, spread->name);
    Coefficient item = {.field = field,
                        .part = spread->part,
                        .is_linear = spread->is_linear,
                        .prior = field_number(field, candidate_part(prior, spread->part)),
                        .spread = spread->spread};
    if (!item.is_linear && !(item.prior > 0))
        return;
    double least = field->min, most = field->max;
    if (item.part == FIT_GPU)
        keep_card_sound(&prior->gpu, field->name, &least, &most);
    item.lowest = coordinate_of(&item, least);
    item.highest = coordinate_of(&item, most);
    list->items[list->count++] = item;
}

static bool mark_held(const Candidate *prior, const char *name, bool *is_held, Error *error) {
    Suggestion suggestion = {.typed = name};
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(spreads); i++) {
        if (!prior->is_fitted[spreads[i].part])
            continue;
        suggestion_offer(&suggestion, spreads[i].name);
        if (text_same_name(spreads[i].name, name))
            is_known = is_held[i] = true;
    }
    if (!is_known)
        suggestion_explain(&suggestion, "coefficient", "Name one that this fit would move", error);
    return is_known;
}

bool coefficients_list(const Candidate *prior, const char *held, Coefficients *list, Error *error) {
    bool is_held[COUNT_OF(spreads)] = {0}, ok = true;
    char *names = memory_copy_text(held), *rest = NULL;
    for (char *name = strtok_r(names, ", ", &rest); ok && name; name = strtok_r(NULL, ", ", &rest))
        ok = mark_held(prior, name, is_held, error);
    free(names);
    // A factor on the engine's times cannot be told from the times themselves.
    if (ok && prior->is_fitted[FIT_GPU] && prior->is_fitted[FIT_ENGINE])
        ok = mark_held(prior, "host_slowdown", is_held, error);
    list->count = 0;
    for (size_t i = 0; i < COUNT_OF(spreads); i++)
        if (prior->is_fitted[spreads[i].part] && !is_held[i])
            add_coefficient(&spreads[i], prior, list);
    return ok;
}

// The lesser of the two, with a rounded corner so that the solver sees no kink.
static double soft_lesser(double value, double bound) {
    const double inside = fmax(rounding - fabs(value - bound), 0);
    return fmin(value, bound) - inside * inside / (4 * rounding);
}

static double coefficient_value(const Coefficient *coefficient, double coordinate) {
    const double bounded =
        -soft_lesser(-soft_lesser(coordinate, coefficient->highest), -coefficient->lowest);
    const double distance = bounded * coefficient->spread;
    const double value =
        coefficient->is_linear ? coefficient->prior + distance : coefficient->prior * exp(distance);
    return fmin(fmax(value, coefficient->field->min), coefficient->field->max);
}

bool coefficient_is_at_bound(const Coefficient *coefficient, double coordinate) {
    return coordinate >= coefficient->highest || coordinate <= coefficient->lowest;
}

void coefficients_apply(const Coefficients *list, const double *coordinates, Candidate *candidate) {
    for (size_t i = 0; i < list->count; i++)
        *member_of(&list->items[i], candidate) = coefficient_value(&list->items[i], coordinates[i]);
}

void coefficients_round(const Coefficients *list, Candidate *candidate) {
    for (size_t i = 0; i < list->count; i++) {
        double *member = member_of(&list->items[i], candidate);
        char digits[32];
        snprintf(digits, sizeof digits, "%.4g", *member);
        *member = strtod(digits, NULL);
    }
}
