// What each kind of section in a lesson's file does. A step's errors name neither the file nor the
// section; lesson_take_step adds those.
#pragma once

#include "studies/lessons/lesson.h"
#include "studies/lessons/lesson_file.h"
#include "studies/lessons/template.h"

// A lesson as it is being given, or one view of its explorer.
typedef struct {
    const LessonOptions *options;
    const IniFile *file;
    const char *scenario; // for runs that name none; NULL for the defaults
    bool is_fixed;        // the user's settings reach none of its runs
    RunCache *cache;
    Experiments experiments;
    Scenario chosen;      // by [size] and an explorer's controls; wins over the user's settings
    json_t *pinned;       // or NULL: the values of [let] that an explorer's controls set
    int64_t added_cards;  // the tensor_parallel_size that a command to try must give, or 0
    int exercises;        // so far
    Text ending;          // why a [need] has ended the lesson early
    Error refusal;        // why a run could not be made, if one could not
    json_t *explorations; // for JSON: each view's choices and results
    Document *document;
} Lesson;

bool lesson_take_step(Lesson *lesson, const LessonSection *section, Error *error);
// Frees what the lesson or view owns: neither its cache nor its document.
void lesson_free(Lesson *lesson);

bool step_size(Lesson *lesson, const LessonSection *section, Error *error);
bool step_runs(Lesson *lesson, const LessonSection *section, Error *error);
bool step_pick(Lesson *lesson, const LessonSection *section, Error *error);
bool step_let(Lesson *lesson, const LessonSection *section, Error *error);
bool step_need(Lesson *lesson, const LessonSection *section, Error *error);
bool step_say(Lesson *lesson, const LessonSection *section, Error *error);
bool step_try(Lesson *lesson, const LessonSection *section, Error *error);
bool step_table(Lesson *lesson, const LessonSection *section, Error *error);
bool step_chart(Lesson *lesson, const LessonSection *section, Error *error);
bool step_guess(Lesson *lesson, const LessonSection *section, Error *error);
bool step_exercise(Lesson *lesson, const LessonSection *section, Error *error);
// Takes the sections from [explore] to [end], and leaves `section` at the latter. Its errors say
// where they are.
bool lesson_explore(Lesson *lesson, LessonSection *section, Error *error);

// Follows the section's `pick` keys.
bool lesson_pick(Lesson *lesson, const LessonSection *section, const ExperimentGroup *group,
                 Error *error);
// Whether the section's `when` holds, as it does if there is none.
bool lesson_condition(const Lesson *lesson, const LessonSection *section, bool *holds,
                      Error *error);
// Fills in a key's value, if the section has the key.
bool lesson_fill(const Lesson *lesson, const LessonSection *section, const char *key, Text *text,
                 Error *error);
// What a section's runs start from: its scenario and `set`, then the user's settings, then the
// lesson's choices. Free it even on failure.
bool lesson_load_base(const Lesson *lesson, const LessonSection *section, Scenario *base,
                      Error *error);
// Applies "KEY=VALUE KEY=VALUE", which may use the results of earlier runs.
bool lesson_set(const Lesson *lesson, const LessonSection *section, const char *settings,
                Scenario *scenario, Error *error);
bool section_set(const LessonSection *section, const char *key, const char *value,
                 Scenario *scenario, Error *error);
