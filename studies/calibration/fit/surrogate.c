#include "studies/calibration/fit/surrogate.h"

#include "base/memory.h"
#include "studies/calibration/tables/metric_roles.h"

#include <math.h>
#include <stdlib.h>

// The first three are followed by one more, for decode steps.
enum {
    LEVEL_TIME = 0,
    LEVEL_POWER = STEP_KIND_COUNT,
    LEVEL_CLOCK = 2 * STEP_KIND_COUNT,
    LEVEL_IDLE = 3 * STEP_KIND_COUNT,
    LEVEL_FLOOR,
    LEVEL_CONTEXT_TAX,
    LEVEL_COUNT
};

// Logarithms, or a reading's slopes along them.
typedef struct {
    double of[LEVEL_COUNT];
} Levels;

typedef struct {
    StepProfile profile;
    Metrics metrics;
    Levels levels;
    double cap_w, lock_mhz;
} Recording;

struct Surrogate {
    const Measurements *set;
    const Parallel *parallel;
    Recording *recordings;         // by row
    Levels *slopes;                // by reading
    const FitCandidate *candidate; // that is being simulated
};

// Large enough to stand clear of the steps of a histogram, and of chance.
static const double probe_stretch = 0.1;
static const double steepest = 8;

Surrogate *surrogate_new(const Measurements *set, const Parallel *parallel) {
    Surrogate *surrogate = NEW(Surrogate, 1);
    *surrogate = (Surrogate){set, parallel, NEW(Recording, set->row_count),
                             NEW(Levels, set->reading_count), NULL};
    return surrogate;
}

void surrogate_free(Surrogate *surrogate) {
    if (!surrogate)
        return;
    free(surrogate->recordings);
    free(surrogate->slopes);
    free(surrogate);
}

static ProfilePrice price_row(const Recording *recording, const Deployment *deployment) {
    return step_profile_price(&recording->profile, deployment, recording->cap_w,
                              recording->lock_mhz);
}

static Levels levels_of(const ProfilePrice *price) {
    Levels levels = {.of[LEVEL_IDLE] = log(price->idle_w),
                     .of[LEVEL_FLOOR] = log(price->floor_w),
                     .of[LEVEL_CONTEXT_TAX] = log(fmax(price->context_w, 1e-3))};
    for (int kind = 0; kind < STEP_KIND_COUNT; kind++) {
        if (price->kinds[kind].time_s == 0)
            continue;
        levels.of[LEVEL_TIME + kind] = log(price->kinds[kind].time_s);
        levels.of[LEVEL_POWER + kind] = log(price->kinds[kind].power_w);
        levels.of[LEVEL_CLOCK + kind] = log(price->kinds[kind].clock_mhz);
    }
    return levels;
}

// A mean over the run follows each of its parts by that part's share.
static void set_known_slopes(Levels *slopes, MetricRole role, const ProfilePrice *price,
                             double busy) {
    const StepTotals *prompt = &price->kinds[STEPS_PROMPT], *decode = &price->kinds[STEPS_DECODE];
    const double busy_s = prompt->time_s + decode->time_s;
    const double prompt_share = busy_s > 0 ? prompt->time_s / busy_s : 0;
    const double prompt_w = busy * prompt_share * prompt->power_w;
    const double decode_w = busy * (1 - prompt_share) * decode->power_w;
    const double idle_w = (1 - busy) * price->idle_w;
    const double per_w = role == SHOWS_ENERGY ? 1 / (prompt_w + decode_w + idle_w) : 0;
    slopes->of[LEVEL_POWER + STEPS_PROMPT] = role == SHOWS_PROMPT_POWER ? 1 : prompt_w * per_w;
    slopes->of[LEVEL_POWER + STEPS_DECODE] = role == SHOWS_DECODE_POWER ? 1 : decode_w * per_w;
    slopes->of[LEVEL_FLOOR] = role == SHOWS_FLOOR;
    slopes->of[LEVEL_CONTEXT_TAX] = role == SHOWS_CONTEXT_TAX;
    slopes->of[LEVEL_IDLE] = idle_w * per_w;
    slopes->of[LEVEL_CLOCK + STEPS_PROMPT] =
        role == SHOWS_CLOCK ? prompt_share : role == SHOWS_PROMPT_CLOCK;
    slopes->of[LEVEL_CLOCK + STEPS_DECODE] =
        role == SHOWS_CLOCK ? 1 - prompt_share : role == SHOWS_DECODE_CLOCK;
}

static bool find_limits(const Measurement *row, Recording *recording, Error *error) {
    const PoolConfig *pool = &row->config.pools[0];
    int32_t clock = 0;
    if (!pool_cap_w(pool, pool->power_cap, &recording->cap_w, error) ||
        !pool_clock(pool, pool->clock, &clock, error))
        return false;
    recording->lock_mhz = gpu_clock_mhz(&pool->deployment.gpu, clock);
    return true;
}

static bool record_row(void *context, size_t index, Error *error) {
    Surrogate *surrogate = context;
    const Measurements *set = surrogate->set;
    const Measurement *row = &set->rows[index];
    Recording *recording = &surrogate->recordings[index];
    const RowRun run = {surrogate->candidate, .profile = &recording->profile};
    if (!find_limits(row, recording, error) ||
        !predict_row(set, index, &run, surrogate->parallel, &recording->metrics, error))
        return false;
    Deployment deployment = *measurement_deployment(row);
    fit_candidate_deploy(surrogate->candidate, index, &deployment);
    step_profile_thin(&recording->profile, &deployment);
    const ProfilePrice price = price_row(recording, &deployment);
    recording->levels = levels_of(&price);
    for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++)
        set_known_slopes(&surrogate->slopes[i], metric_role(set->readings[i].metric), &price,
                         recording->metrics.of[METRIC_BUSY_FRACTION]);
    return true;
}

bool surrogate_record(Surrogate *surrogate, const FitCandidate *candidate, Error *error) {
    surrogate->candidate = candidate;
    return for_each_row(surrogate->set, NULL, surrogate->parallel, record_row, surrogate, error);
}

static bool probe_kind(Surrogate *surrogate, size_t index, int kind, Error *error) {
    const Measurements *set = surrogate->set;
    const Measurement *row = &set->rows[index];
    RowRun run = {.candidate = surrogate->candidate};
    run.stretch[kind] = probe_stretch;
    Metrics stretched;
    if (!predict_row(set, index, &run, surrogate->parallel, &stretched, error))
        return false;
    for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
        const MetricId metric = set->readings[i].metric;
        const double slope =
            log(stretched.of[metric] / surrogate->recordings[index].metrics.of[metric]) /
            log1p(probe_stretch);
        surrogate->slopes[i].of[LEVEL_TIME + kind] =
            isfinite(slope) ? fmin(fmax(slope, -steepest), steepest) : 0;
    }
    return true;
}

static bool probe_row(void *surrogate, size_t row, Error *error) {
    return probe_kind(surrogate, row, STEPS_PROMPT, error) &&
           probe_kind(surrogate, row, STEPS_DECODE, error);
}

bool surrogate_probe(Surrogate *surrogate, const FitCandidate *candidate, Error *error) {
    surrogate->candidate = candidate;
    return for_each_row(surrogate->set, NULL, surrogate->parallel, probe_row, surrogate, error);
}

void surrogate_misses(const Surrogate *surrogate, size_t row, const RowValues *values,
                      Deployment *scratch, double *misses) {
    const Recording *recording = &surrogate->recordings[row];
    const size_t first = surrogate->set->rows[row].first_reading;
    Lab storage;
    const Lab *lab = row_values_deploy(values, scratch, &storage);
    const ProfilePrice price = price_row(recording, scratch);
    const Levels levels = levels_of(&price);
    for (size_t i = 0; i < surrogate->set->rows[row].reading_count; i++) {
        const Reading *reading = &surrogate->set->readings[first + i];
        double change = 0;
        for (int level = 0; level < LEVEL_COUNT; level++)
            change += surrogate->slopes[first + i].of[level] *
                      (levels.of[level] - recording->levels.of[level]);
        const double figure = recording->metrics.of[reading->metric] * exp(change);
        const double ratio =
            (lab ? lab_reading(lab, reading->metric, figure) : figure) / reading->measured;
        misses[i] = ratio > 0 ? log(ratio) : NAN;
    }
}

const Metrics *surrogate_metrics(const Surrogate *surrogate, size_t row) {
    return &surrogate->recordings[row].metrics;
}

Extent surrogate_extent(const Surrogate *surrogate, size_t row) {
    const Recording *recording = &surrogate->recordings[row];
    const double *metrics = recording->metrics.of;
    return (Extent){.mean_batch = metrics[METRIC_BATCH],
                    .mean_context_tokens = step_profile_mean_context(&recording->profile),
                    .mean_prompt_tokens = metrics[METRIC_INPUT_TOKENS] / metrics[METRIC_COMPLETED],
                    .mean_clock_mhz = metrics[METRIC_CLOCK]};
}
