// The settings that a lesson's runs start from, and [size], which chooses how many cards hold the
// model.
#include "studies/lessons/steps.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define CARDS "tensor_parallel_size"
enum { CARDS_IN_NODE = 8, MOST_CARDS = 16 };

bool section_set(const LessonSection *section, const char *key, const char *value,
                 Scenario *scenario, Error *error) {
    char *origin = lesson_is_builtin(section->path)
                       ? memory_copy_text("its own setting")
                       : text_format("%s:%d", section->path, section->line);
    const bool ok = scenario_set(scenario, key, value, origin, section->path, error);
    free(origin);
    return ok;
}

bool lesson_set(const Lesson *lesson, const LessonSection *section, const char *settings,
                Scenario *scenario, Error *error) {
    Text filled = {0};
    bool ok = template_fill(&(Scope){.experiments = &lesson->experiments}, settings, &filled, NULL,
                            error);
    char *rest = filled.chars;
    for (char *pair = NULL; ok && (pair = list_next(&rest, ' ')) && pair[0];) {
        const char *key = strsep(&pair, "=");
        ok = pair ? section_set(section, key, pair, scenario, error)
                  : FAIL(error, "'%s' is not a setting with its value; write KEY=VALUE", key);
    }
    text_free(&filled);
    return ok;
}

bool lesson_load_base(const Lesson *lesson, const LessonSection *section, Scenario *base,
                      Error *error) {
    const char *name = section_value(section, "scenario"),
               *settings = section_value(section, "set");
    name = name ? name : lesson->scenario;
    char *content = text_format("[scenario]\nextends = %s\n", name ? name : "");
    bool is_fixed = false;
    const bool ok = scenario_load_text(base, section->path, content, error) &&
                    section_switch(section, "fixed", &is_fixed, error) &&
                    (!settings || lesson_set(lesson, section, settings, base, error));
    free(content);
    if (!is_fixed && !lesson->is_fixed) {
        scenario_override(base, lesson->options->overrides);
        const Spools *spools = base->spools;
        scenario_override(base, &lesson->chosen);
        base->spools = spools;
    }
    return ok;
}

// One short request, which shows whether the model loads and how much room is left.
static bool try_cards(Lesson *lesson, const LessonSection *section, const Scenario *base, int cards,
                      const CachedRun **tried, Error *error) {
    Scenario scenario = scenario_copy(base);
    bool ok = section_set(section, "num_prompts", "1", &scenario, error) &&
              (!cards || section_set(section, CARDS, number_exact(cards).chars, &scenario, error));
    *tried = run_cache_want(lesson->cache, &scenario);
    scenario_free(&scenario);
    return ok && run_cache_simulate(lesson->cache, lesson->options->parallel, error);
}

static double room_of(const CachedRun *tried) {
    return tried->report ? tried->run.results.metrics.of[METRIC_KV_CAPACITY] : 0;
}

// The fewest cards that leave room for `tokens` in the KV cache, or else those that leave most.
static bool choose(Lesson *lesson, const LessonSection *section, const Scenario *base,
                   double tokens, const CachedRun **best, Error *error) {
    if (scenario_find(lesson->options->overrides, SECTION_POOL, NULL, CARDS))
        return try_cards(lesson, section, base, 0, best, error);
    for (int cards = 1; cards <= MOST_CARDS && (!*best || room_of(*best) < tokens); cards *= 2) {
        const CachedRun *tried = NULL;
        if (!try_cards(lesson, section, base, cards, &tried, error))
            return false;
        // If all fail, the reason to give is that of a full node, where memory is least the matter.
        const bool explains_more = *best && !(*best)->report && cards <= CARDS_IN_NODE;
        *best = !*best || explains_more || room_of(tried) > room_of(*best) ? tried : *best;
    }
    return true;
}

static bool adopt(Lesson *lesson, const LessonSection *section, const Scenario *base,
                  const CachedRun *best, Error *error) {
    if (!best->report) {
        lesson->refusal = best->error;
        return FAIL(error, "%s", best->error.message);
    }
    const int64_t cards = best->run.config.pools[0].tensor_parallel_size;
    const NumberText spelled = number_exact((double)cards);
    const Assignment *given = scenario_find(base, SECTION_POOL, NULL, CARDS);
    if (!text_equal(given ? given->value : "1", spelled.chars))
        lesson->added_cards = cards;
    const char *name = strchr(section->kind, ' ') ? strrchr(section->kind, ' ') + 1 : "size";
    ExperimentGroup *group = experiments_add_group(&lesson->experiments, name, error);
    if (!group)
        return false;
    group->is_probe = true;
    experiment_take_results(group_add_experiment(group, base, name), best);
    return experiments_name(&lesson->experiments, name, group->experiments, error) &&
           section_set(section, CARDS, spelled.chars, &lesson->chosen, error);
}

bool step_size(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"scenario", "set", "tokens", NULL};
    const char *formula = NULL;
    const CachedRun *best = NULL;
    Scenario base = {0};
    double tokens = 0;
    const bool ok =
        section_check_keys(section, keys, error) &&
        section_require(section, "tokens", &formula, error) &&
        formula_value(&(Scope){.experiments = &lesson->experiments}, formula, &tokens, error) &&
        lesson_load_base(lesson, section, &base, error) &&
        choose(lesson, section, &base, tokens, &best, error) &&
        adopt(lesson, section, &base, best, error);
    scenario_free(&base);
    return ok;
}
