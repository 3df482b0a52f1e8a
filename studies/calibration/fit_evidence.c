#include "studies/calibration/fit_evidence.h"

#include "base/memory.h"
#include "studies/calibration/errors.h"
#include "studies/calibration/tables/metric_roles.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// A row that is idle for longer than this says nothing about steps.
static const double least_busy_fraction = 0.05;
// The clock's effect counts as measured if some row ran this far below the top clock, by a setting.
static const double slowed_share = 0.8;
// The usual scatter weighs as much as this many readings.
static const double usual_readings = 6;

static void add_word(char *words, size_t size, const char *word) {
    const size_t length = strlen(words);
    if (!words_include(words, word) && length + 1 + strlen(word) < size)
        snprintf(words + length, size - length, "%s%s", length ? " " : "", word);
}

// Drops digits that only chance decides.
static double three_digits(double value) {
    const double unit = pow(10, floor(log10(value)) - 2);
    return value > 0
               ? (unit < 1 ? round(value / unit) / round(1 / unit) : round(value / unit) * unit)
               : value;
}

static void widen(Evidence *evidence, const Deployment *deployment, Extent extent) {
    const double parameters = three_digits(llm_total_parameters(&deployment->llm));
    add_word(evidence->cards, sizeof evidence->cards, deployment->gpu.name);
    add_word(evidence->engines, sizeof evidence->engines, deployment->engine.name);
    add_word(evidence->formats, sizeof evidence->formats,
             weight_format_names[deployment->weight_format]);
    evidence->has_dense |= !deployment->llm.experts;
    evidence->has_experts |= deployment->llm.experts > 0;
    evidence->least_parameters = fmin(evidence->least_parameters, parameters);
    evidence->most_parameters = fmax(evidence->most_parameters, parameters);
    evidence->most_cards = GREATER(evidence->most_cards, deployment->tensor_parallel_size);
    Extent *limits = &evidence->limits;
    limits->mean_batch = fmax(limits->mean_batch, round(extent.mean_batch));
    limits->mean_context_tokens =
        fmax(limits->mean_context_tokens, round(extent.mean_context_tokens));
    limits->mean_prompt_tokens = fmax(limits->mean_prompt_tokens, round(extent.mean_prompt_tokens));
    limits->mean_clock_mhz = fmin(limits->mean_clock_mhz, round(extent.mean_clock_mhz));
}

static ErrorSummary summarise(const Testimony *testimony, const double *predicted,
                              bool about_energy) {
    bool metrics[METRIC_COUNT];
    for (MetricId metric = 0; metric < METRIC_COUNT; metric++) {
        const MetricRole role = metric_role(metric);
        metrics[metric] = metric_weight(metric) == 1 &&
                          (about_energy ? role_is_about_energy(role) : role == SHOWS_TIME);
    }
    return errors_summarise(
        &(Predictions){testimony->fit->set, predicted, NULL},
        &(Selection){.metrics = metrics, .skips_relative_tables = true, .rows = testimony->rows});
}

static double scatter_of(ErrorSummary errors, double usual_scatter, double unseen_scatter) {
    const double seen = log1p(errors.p90) / NORMAL_P90, count = (double)errors.count;
    const double variance =
        (count * seen * seen + usual_readings * pow(usual_scatter, 2)) / (count + usual_readings);
    return three_digits(sqrt(variance + pow(unseen_scatter, 2)));
}

Misfit misfit_of(const Testimony *testimony, double usual_scatter, double unseen_scatter) {
    const ErrorSummary time = summarise(testimony, testimony->judged, false);
    const ErrorSummary energy = summarise(testimony, testimony->judged, true);
    return (Misfit){
        .time_median = three_digits(time.median),
        .time_p90 = three_digits(time.p90),
        .energy_median = three_digits(energy.median),
        .energy_p90 = three_digits(energy.p90),
        .time_scatter = scatter_of(summarise(testimony, testimony->fitted, false), usual_scatter,
                                   unseen_scatter),
        .energy_scatter = scatter_of(summarise(testimony, testimony->fitted, true), usual_scatter,
                                     unseen_scatter),
    };
}

static bool testifies(const Testimony *testimony, size_t row) {
    return (!testimony->rows || testimony->rows[row]) &&
           surrogate_metrics(testimony->fit->surrogate, row)->of[METRIC_BUSY_FRACTION] >=
               least_busy_fraction;
}

Evidence evidence_of(const Testimony *testimony, double usual_scatter) {
    const Fit *fit = testimony->fit;
    Evidence evidence = {.least_parameters = NAN,
                         .most_parameters = NAN,
                         .most_cards = FIELD_UNSET,
                         .limits = {NAN, NAN, NAN, NAN},
                         .is_cross_validated = testimony->judged != testimony->fitted,
                         .misfit = misfit_of(testimony, usual_scatter, 0)};
    for (size_t row = 0; row < fit->set->row_count; row++) {
        evidence.rows += !testimony->rows || testimony->rows[row];
        if (testifies(testimony, row))
            widen(&evidence, measurement_deployment(&fit->set->rows[row]),
                  surrogate_extent(fit->surrogate, row));
    }
    return evidence;
}

static bool measures(const Measurements *set, const Measurement *row, bool energy) {
    for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
        const MetricRole role = metric_role(set->readings[i].metric);
        if (energy ? role_is_about_energy(role) : role == SHOWS_TIME)
            return true;
    }
    return false;
}

// What this fit did not measure, it has at best from the card that it began with.
static Basis basis_after(Basis before, bool is_measured) {
    return is_measured ? BASIS_MEASURED : before == BASIS_MEASURED ? BASIS_SCALED : before;
}

void record_bases(const Testimony *testimony, Gpu *gpu) {
    const Measurements *set = testimony->fit->set;
    bool has_time = false, has_power = false, was_slowed = false, was_timed_slow = false;
    for (size_t index = 0; index < set->row_count; index++) {
        const Measurement *row = &set->rows[index];
        const PoolConfig *pool = &row->config.pools[0];
        if (!testifies(testimony, index))
            continue;
        const bool is_level = !set->tables[row->table].is_relative;
        const bool is_slowed = !(isnan(pool->clock.value) && isnan(pool->power_cap.value)) &&
                               surrogate_extent(testimony->fit->surrogate, index).mean_clock_mhz <
                                   slowed_share * gpu->max_clock_mhz;
        has_time |= is_level && measures(set, row, false);
        has_power |= is_level && measures(set, row, true);
        was_slowed |= is_slowed;
        was_timed_slow |= is_slowed && measures(set, row, false);
    }
    gpu->timing_basis = basis_after(gpu->timing_basis, has_time);
    gpu->power_basis = basis_after(gpu->power_basis, has_power);
    // Power alone at low clocks leaves the slowdown to the priors.
    gpu->clock_basis = basis_after(was_slowed ? BASIS_SCALED : gpu->clock_basis, was_timed_slow);
}
