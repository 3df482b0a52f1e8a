#include "studies/lessons/steps.h"

#include "base/memory.h"
#include "base/suggest.h"

static const struct {
    const char *name;
    bool (*take)(Lesson *lesson, const LessonSection *section, Error *error);
} steps[] = {{"size", step_size},         {"runs", step_runs},   {"pick", step_pick},
             {"let", step_let},           {"need", step_need},   {"say", step_say},
             {"chart", step_chart},       {"table", step_table}, {"guess", step_guess},
             {"exercise", step_exercise}, {"try", step_try}};

bool lesson_take_step(Lesson *lesson, const LessonSection *section, Error *error) {
    const char *kind = section_is(section, "runs")   ? "runs"
                       : section_is(section, "size") ? "size"
                                                     : section->kind;
    Suggestion suggestion = {.typed = kind};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (text_equal(kind, steps[i].name))
            return steps[i].take(lesson, section, error) || section_fail(section, error);
        suggestion_offer(&suggestion, steps[i].name);
    }
    suggestion_explain(&suggestion, "section", "docs/teach.md lists them", error);
    return section_fail(section, error);
}

void lesson_free(Lesson *lesson) {
    experiments_free(&lesson->experiments);
    scenario_free(&lesson->chosen);
    text_free(&lesson->ending);
    json_decref(lesson->pinned);
    json_decref(lesson->explorations);
}
