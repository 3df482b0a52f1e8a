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

static ErrorSummary summarise(const Comparison *comparison, bool about_energy) {
    bool metrics[METRIC_COUNT];
    for (MetricId metric = 0; metric < METRIC_COUNT; metric++) {
        const MetricRole role = metric_role(metric);
        metrics[metric] = metric_weight(metric) == 1 &&
                          (about_energy ? role_is_about_energy(role) : role == SHOWS_TIME);
    }
    return errors_summarise(comparison,
                            &(Selection){.metrics = metrics, .skips_relative_tables = true});
}

static void set_errors(Evidence *evidence, const Calibration *calibration) {
    const Comparison left_out = {calibration->fit.set, calibration->cross_validation.predicted};
    const Comparison fitted = {calibration->fit.set, calibration->predicted};
    evidence->is_cross_validated =
        left_out.predicted && errors_summarise(&left_out, &(Selection){0}).count > 0;
    const ErrorSummary time = summarise(evidence->is_cross_validated ? &left_out : &fitted, false);
    const ErrorSummary energy = summarise(evidence->is_cross_validated ? &left_out : &fitted, true);
    evidence->time_median = three_digits(time.median);
    evidence->time_p90 = three_digits(time.p90);
    evidence->energy_median = three_digits(energy.median);
    evidence->energy_p90 = three_digits(energy.p90);
}

static bool measures_time(const Measurements *set, const Measurement *row) {
    for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++)
        if (metric_role(set->readings[i].metric) == SHOWS_TIME)
            return true;
    return false;
}

// What this fit did not measure, it has at best from the card that it began with.
static Basis basis_after(Basis before, bool is_measured) {
    return is_measured ? BASIS_MEASURED : before == BASIS_MEASURED ? BASIS_SCALED : before;
}

void fit_record_evidence(Calibration *calibration) {
    Fit *fit = &calibration->fit;
    Gpu *gpu = &fit->best.gpu;
    Evidence evidence = {.rows = (int64_t)fit->set->row_count,
                         .least_parameters = NAN,
                         .most_parameters = NAN,
                         .most_cards = FIELD_UNSET,
                         .limits = {NAN, NAN, NAN, NAN}};
    bool was_slowed = false, was_timed_slow = false;
    for (size_t index = 0; index < fit->set->row_count; index++) {
        const Measurement *row = &fit->set->rows[index];
        if (surrogate_metrics(fit->surrogate, index)->of[METRIC_BUSY_FRACTION] <
            least_busy_fraction)
            continue;
        Deployment deployment = *measurement_deployment(row);
        candidate_deploy(&fit->best, &deployment);
        const Extent extent = surrogate_extent(fit->surrogate, index);
        widen(&evidence, &deployment, extent);
        const PoolConfig *pool = &row->config.pools[0];
        const bool is_slowed = !(isnan(pool->clock.value) && isnan(pool->power_cap.value)) &&
                               extent.mean_clock_mhz < slowed_share * gpu->max_clock_mhz;
        was_slowed |= is_slowed;
        was_timed_slow |= is_slowed && measures_time(fit->set, row);
    }
    set_errors(&evidence, calibration);
    gpu->timing_basis = basis_after(gpu->timing_basis, !isnan(evidence.time_median));
    gpu->power_basis = basis_after(gpu->power_basis, !isnan(evidence.energy_median));
    // Power alone at low clocks leaves the slowdown to the priors.
    gpu->clock_basis = basis_after(was_slowed ? BASIS_SCALED : gpu->clock_basis, was_timed_slow);
    // So few rows can be matched exactly, which says nothing about any other.
    if (evidence.rows < FEWEST_ROWS)
        evidence.time_median = evidence.time_p90 = evidence.energy_median = evidence.energy_p90 =
            NAN;
    gpu->evidence = fit->best.engine.evidence = evidence;
}
