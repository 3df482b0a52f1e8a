#include "studies/calibration/fit/prediction.h"

#include "sim/sim.h"

typedef struct {
    StepProfile *profile;
    const Watcher *watcher;
} Recorder;

static void record_steps(void *user, int32_t pool, const Step *step, const Leap *leap,
                         int64_t steps) {
    (void)pool;
    const double advance = leap->advance * (double)(steps - 1) / 2; // at the middle step
    step_profile_add(((Recorder *)user)->profile, &step->shape,
                     (double)step->context + advance * step->decoders,
                     (double)step->window_context + advance * step->window_decoders, (double)steps);
}

static void forget_steps(void *user) {
    *((Recorder *)user)->profile = (StepProfile){0};
}

static bool should_stop(void *user) {
    const Watcher *watcher = ((Recorder *)user)->watcher;
    return watcher->should_stop && watcher->should_stop(watcher->user);
}

void candidate_deploy(const Candidate *candidate, Deployment *deployment) {
    if (candidate && candidate->is_fitted[FIT_GPU])
        deployment->gpu = candidate->gpu;
    if (candidate && candidate->is_fitted[FIT_ENGINE])
        deployment->engine = candidate->engine;
}

bool predict_row(const Measurements *set, size_t row, const Trial *trial, const Watcher *watcher,
                 Metrics *metrics, Error *error) {
    SimConfig config = set->rows[row].config;
    PoolConfig pool = config.pools[0];
    if (trial->candidate)
        config.pools = &pool;
    candidate_deploy(trial->candidate, &pool.deployment);
    candidate_deploy(trial->candidate, &pool.draft);
    pool.deployment.prompt_stretch = trial->stretch[STEPS_PROMPT];
    pool.deployment.decode_stretch = trial->stretch[STEPS_DECODE];

    Recorder recorder = {trial->profile, watcher};
    Observer observer = {.user = &recorder, .should_stop = should_stop};
    if (trial->profile) {
        forget_steps(&recorder);
        observer.on_steps = record_steps;
        observer.on_restart = forget_steps;
    }
    if (should_stop(&recorder))
        return FAIL(error, "interrupted");
    Results results;
    if (!simulate(&config, &observer, &results, error))
        return measurement_fail_at(set, &set->rows[row], error);
    *metrics = results.metrics;
    results_free(&results);
    return true;
}

void keep_predictions(const Measurements *set, size_t row, const Metrics *metrics,
                      double *predicted) {
    const size_t first = set->rows[row].first_reading;
    for (size_t i = first; i < first + set->rows[row].reading_count; i++)
        predicted[i] = metrics->of[set->readings[i].metric];
}

bool predict_all(const Measurements *set, const Candidate *candidate, const Watcher *watcher,
                 double *predicted, Error *error) {
    for (size_t row = 0; row < set->row_count; row++) {
        Metrics metrics;
        if (!predict_row(set, row, &(Trial){.candidate = candidate}, watcher, &metrics, error))
            return false;
        keep_predictions(set, row, &metrics, predicted);
    }
    return true;
}
