#include "studies/compare/compare.h"

#include "base/memory.h"
#include "studies/trials/run_data.h"
#include "studies/trials/settings_diff.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const char *const outcome_names[] = {"null",   "same",  "within noise", "untested",
                                     "better", "worse", "higher",       "lower"};

bool comparison_add(Comparison *comparison, const char *name, const Scenario *scenario,
                    const Grid *grid, size_t point, Error *error) {
    if (comparison->count == MOST_SIDES)
        return FAIL(error, "more than %d scenarios to compare; use `sweep` for so many",
                    MOST_SIDES);
    Side *side = APPEND(comparison->sides, comparison->count);
    char *label = grid_label(grid, point);
    side->name = text_format("%s%s%s", name, name[0] && label[0] ? ", " : "", label);
    free(label);
    side->scenario = scenario_copy(scenario);
    grid_note_overrides(grid, scenario, &comparison->warnings);
    if (!grid_apply(grid, point, &side->scenario, error) ||
        !scenario_resolve(&side->scenario, false, &side->config, NULL, error))
        return false;
    side->settings = json_from_settings(&side->config);
    comparison->is_random |= config_is_random(&side->config);
    return true;
}

// Whether a setting shapes the requests, and not only how they are served or judged.
static bool shapes_requests(const char *key) {
    const Field *field = field_of_key(key);
    return field && fields_find(workload_fields, field->name) &&
           !text_equal(field->name, "priority");
}

static char *scheduled_loads(const SimConfig *config) {
    Text text = {0};
    for (size_t i = 0; i < config->change_count; i++) {
        if (config->changes[i].kind != CHANGE_LOAD)
            continue;
        text_add(&text, " %" PRId64 " ", config->changes[i].at);
        change_format(config, &config->changes[i], &text);
    }
    return text_take(&text);
}

static bool loads_differ(const SimConfig *a, const SimConfig *b) {
    char *first = scheduled_loads(a), *second = scheduled_loads(b);
    const bool differ = !text_equal(first, second);
    free(first);
    free(second);
    return differ;
}

static void warn_of_unlike_requests(Comparison *comparison, Side *side) {
    const Side *first = comparison->sides;
    if (side->config.run.seed != first->config.run.seed)
        notes_add(&comparison->warnings,
                  "%s has a seed of its own; it runs on those of %s, so that runs pair up.",
                  side->name, first->name);
    json_put(side->settings, "seed", json_integer(first->config.run.seed));
    Notes keys = {0};
    Text unlike = {0};
    settings_diff(first->settings, side->settings, &keys);
    for (size_t i = 0; i < keys.count; i++)
        if (shapes_requests(keys.items[i]))
            text_add(&unlike, "%s%s", unlike.length ? ", " : "", keys.items[i]);
    if (loads_differ(&first->config, &side->config))
        text_add(&unlike, "%sthe scheduled load", unlike.length ? ", " : "");
    if (unlike.length)
        notes_add(&comparison->warnings,
                  "%s and %s do not see the same requests: their workloads differ in %s.",
                  first->name, side->name, unlike.chars);
    text_free(&unlike);
    notes_free(&keys);
}

typedef struct {
    Comparison *comparison;
    const Parallel *parallel;
} Runner;

// Each side's seeds come first, and then its draws.
static void run_one(void *data, size_t index) {
    const Runner *runner = data;
    const Comparison *comparison = runner->comparison;
    const Side *side = &comparison->sides[index % comparison->count];
    const size_t run = index / comparison->count;
    const bool is_draw = run >= comparison->seed_count;
    if (!is_draw && run >= side->trial_count)
        return;
    const Conditions conditions = {.seed_shift = comparison->sides->config.run.seed -
                                                 side->config.run.seed +
                                                 (int64_t)(run % comparison->seed_count),
                                   .draw = is_draw ? run - comparison->seed_count : 0,
                                   .draws = is_draw ? comparison->draw_count : 0,
                                   .is_for_figures = is_draw};
    trial_run_point(is_draw ? &side->draws.trials[conditions.draw] : &side->trials[run],
                    &side->scenario, &(Grid){0}, 0, conditions, runner->parallel);
}

static bool collect(Comparison *comparison, const Side *side, Error *error) {
    for (size_t i = 0; i < side->trial_count; i++) {
        const Trial *trial = &side->trials[i];
        if (trial->error)
            return FAIL(error, "%s: %s", side->name, trial->error);
        for (size_t note = 0; note < trial->warnings.count; note++)
            notes_add(&comparison->warnings, "%s: %s", side->name, trial->warnings.items[note]);
    }
    return repeats_check(&side->draws, error) || FAIL_AT(error, "%s", side->name);
}

bool comparison_run(Comparison *comparison, size_t seeds, const Parallel *parallel, Error *error) {
    comparison->seed_count = !comparison->is_random ? 1 : seeds ? seeds : USUAL_SEEDS;
    if (seeds > comparison->seed_count)
        notes_add(&comparison->warnings, "--seeds has no effect: nothing here is random.");
    for (Side *side = comparison->sides; side < comparison->sides + comparison->count; side++) {
        side->trial_count = config_is_random(&side->config) ? comparison->seed_count : 1;
        side->trials = NEW(Trial, side->trial_count);
        side->draws = repeats_new(comparison->draw_count);
        warn_of_unlike_requests(comparison, side);
    }
    const size_t runs = comparison->count * (comparison->seed_count + comparison->draw_count);
    bool ok = parallel_for(parallel, runs, run_one, &(Runner){comparison, parallel}) ||
              FAIL(error, "interrupted");
    for (size_t i = 0; ok && i < comparison->count; i++)
        ok = collect(comparison, &comparison->sides[i], error);
    return ok;
}

static ChangeOutcome outcome_of(const Paired *paired, Worse worse) {
    if (isnan(paired->mean_before) || isnan(paired->mean_after))
        return OUTCOME_NULL;
    if (paired->mean_before == paired->mean_after && !(paired->high > paired->low))
        return OUTCOME_SAME;
    if (isnan(paired->low))
        return OUTCOME_UNTESTED;
    if (paired->low <= 0 && paired->high >= 0)
        return OUTCOME_NOISE;
    if (worse == WORSE_NEITHER)
        return paired->low > 0 ? OUTCOME_HIGHER : OUTCOME_LOWER;
    return (paired->low > 0) == (worse == WORSE_HIGHER) ? OUTCOME_WORSE : OUTCOME_BETTER;
}

MetricChange comparison_change(const Comparison *comparison, size_t side, const MetricPath *path) {
    const Side *first = comparison->sides, *other = &comparison->sides[side];
    double before[MOST_SEEDS], after[MOST_SEEDS];
    for (size_t i = 0; i < comparison->seed_count; i++) {
        before[i] = trial_metric(&first->trials[i % first->trial_count], path);
        after[i] = trial_metric(&other->trials[i % other->trial_count], path);
    }
    Paired paired = paired_difference(before, after, comparison->seed_count);
    if (!comparison->is_random)
        paired.low = paired.high = paired.mean_after - paired.mean_before;
    return (MetricChange){paired, outcome_of(&paired, metric_table[path->id].worse),
                          repeats_change(&first->draws, &other->draws, path, false,
                                         paired.mean_after - paired.mean_before),
                          repeats_change(&first->draws, &other->draws, path, true,
                                         share_of_change(paired.mean_before, paired.mean_after))};
}

Work side_work(const Side *side) {
    Metrics sums = {0};
    for (size_t i = 0; i < side->trial_count; i++)
        for (int id = 0; id < METRIC_COUNT; id++)
            sums.of[id] += side->trials[i].results.metrics.of[id];
    for (int id = 0; id < METRIC_COUNT; id++)
        sums.of[id] /= (double)side->trial_count;
    return work_of(&sums);
}

bool comparison_does_less_work(const Comparison *comparison, size_t side) {
    const Work own = side_work(&comparison->sides[side]);
    for (size_t other = 0; other < comparison->count; other++)
        if (work_is_less(own, side_work(&comparison->sides[other])))
            return true;
    return false;
}

void comparison_free(Comparison *comparison) {
    for (size_t i = 0; i < comparison->count; i++) {
        Side *side = &comparison->sides[i];
        for (size_t trial = 0; trial < side->trial_count; trial++)
            trial_free(&side->trials[trial]);
        free(side->trials);
        repeats_free(&side->draws);
        free(side->name);
        scenario_free(&side->scenario);
        config_free(&side->config);
        json_decref(side->settings);
    }
    free(comparison->sides);
    notes_free(&comparison->warnings);
    *comparison = (Comparison){0};
}
