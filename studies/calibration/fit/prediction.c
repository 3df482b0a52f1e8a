#include "studies/calibration/fit/prediction.h"

#include "base/memory.h"
#include "models/draw.h"
#include "sim/sim.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const bool *taken;
    bool (*task)(void *context, size_t row, Error *error);
    void *context;
    char **failures; // by row
} RowLoop;

static void run_task(void *data, size_t row) {
    const RowLoop *loop = data;
    Error error;
    if ((!loop->taken || loop->taken[row]) && !loop->task(loop->context, row, &error))
        loop->failures[row] = memory_copy_text(error.message);
}

bool for_each_row(const Measurements *set, const bool *taken, const Parallel *parallel,
                  bool task(void *context, size_t row, Error *error), void *context, Error *error) {
    RowLoop loop = {taken, task, context, NEW(char *, set->row_count)};
    bool ok = parallel_for(parallel, set->row_count, run_task, &loop) || FAIL(error, "interrupted");
    for (size_t row = 0; row < set->row_count; row++) {
        ok = ok && (!loop.failures[row] || FAIL(error, "%s", loop.failures[row]));
        free(loop.failures[row]);
    }
    free(loop.failures);
    return ok;
}

typedef struct {
    StepProfile *profile;
    const Parallel *parallel;
} Profiler;

static void record_steps(void *user, int32_t pool, const Step *step, const Leap *leap,
                         int64_t steps) {
    (void)pool;
    const double advance = leap->advance * (double)(steps - 1) / 2; // at the middle step
    double edge_contexts[EDGE_COUNT];
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        edge_contexts[edge] =
            (double)step->edge_contexts[edge] + advance * step->edge_decoders[edge];
    step_profile_add(((Profiler *)user)->profile, &step->shape,
                     (double)step->context + advance * step->decoders, edge_contexts,
                     (double)steps);
}

static void forget_steps(void *user) {
    *((Profiler *)user)->profile = (StepProfile){0};
}

static bool should_stop(void *user) {
    return parallel_is_stopped(((Profiler *)user)->parallel);
}

static void prepare(const RowRun *run, size_t row, Deployment *deployment) {
    if (run->candidate)
        fit_candidate_deploy(run->candidate, row, deployment);
    deployment->prompt_stretch = run->stretch[STEPS_PROMPT];
    deployment->decode_stretch = run->stretch[STEPS_DECODE];
    if (run->misfit)
        deployment_draw_with(deployment, run->misfit, run->draw, run->draws);
    else if (run->draws)
        deployment_draw(deployment, run->draw, run->draws);
}

bool predict_row(const Measurements *set, size_t row, const RowRun *run, const Parallel *parallel,
                 Metrics *metrics, Error *error) {
    SimConfig config = set->rows[row].config;
    config.pools = NEW(PoolConfig, config.pool_count);
    for (size_t i = 0; i < config.pool_count; i++) {
        config.pools[i] = set->rows[row].config.pools[i];
        prepare(run, row, &config.pools[i].deployment);
        if (config.pools[i].drafts)
            prepare(run, row, &config.pools[i].draft);
    }
    Profiler recorder = {run->profile, parallel};
    Observer observer = {.user = &recorder, .should_stop = should_stop};
    if (run->profile) {
        forget_steps(&recorder);
        observer.on_steps = record_steps;
        observer.on_restart = forget_steps;
    }
    Results results;
    const bool ok = simulate(&config, &observer, &results, error);
    free(config.pools);
    if (!ok)
        return measurement_fail_at(set, &set->rows[row], error);
    *metrics = results.metrics;
    results_free(&results);
    return true;
}

static bool find_ranges(const Forecast *forecast, size_t index, Error *error) {
    const Measurements *set = forecast->set;
    const Measurement *row = &set->rows[index];
    const size_t draws = (size_t)forecast->draws;
    RowRun run = {forecast->candidate, forecast->misfits ? &forecast->misfits[index] : NULL,
                  .draws = forecast->draws};
    double *figures = NEW(double, row->reading_count *draws);
    bool ok = true;
    for (Metrics metrics; ok && run.draw < run.draws; run.draw++) {
        ok = predict_row(set, index, &run, forecast->parallel, &metrics, error);
        for (size_t i = 0; ok && i < row->reading_count; i++)
            figures[i * draws + (size_t)run.draw] =
                metrics.of[set->readings[row->first_reading + i].metric];
    }
    for (size_t i = 0; ok && i < row->reading_count; i++)
        forecast->ranges[row->first_reading + i] = range_including(
            range_of(&figures[i * draws], draws), forecast->predicted[row->first_reading + i]);
    free(figures);
    return ok;
}

static bool forecast_row(void *context, size_t index, Error *error) {
    const Forecast *forecast = context;
    const Measurement *row = &forecast->set->rows[index];
    Metrics metrics;
    if (!predict_row(forecast->set, index, &(RowRun){.candidate = forecast->candidate},
                     forecast->parallel, &metrics, error))
        return false;
    for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++)
        forecast->predicted[i] = metrics.of[forecast->set->readings[i].metric];
    return !forecast->draws || find_ranges(forecast, index, error);
}

bool forecast_run(const Forecast *forecast, Error *error) {
    Forecast context = *forecast;
    return for_each_row(forecast->set, forecast->taken, forecast->parallel, forecast_row, &context,
                        error);
}

double *no_predictions(const Measurements *set) {
    double *predicted = NEW(double, set->reading_count);
    for (size_t i = 0; i < set->reading_count; i++)
        predicted[i] = NAN;
    return predicted;
}
