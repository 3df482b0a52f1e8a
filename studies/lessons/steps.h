// What each kind of section in a lesson's file does. Errors name neither the file nor the section.
#pragma once

#include "studies/lessons/lesson.h"
#include "studies/lessons/lesson_file.h"
#include "studies/lessons/template.h"

typedef struct {
    const LessonOptions *options;
    const char *scenario; // for runs that name none; NULL for the defaults
    Experiments experiments;
    Document *document;
} Lesson;

bool step_runs(Lesson *lesson, const LessonSection *section, Error *error);
bool step_say(Lesson *lesson, const LessonSection *section, Error *error);
bool step_try(Lesson *lesson, const LessonSection *section, Error *error);
bool step_table(Lesson *lesson, const LessonSection *section, Error *error);
bool step_chart(Lesson *lesson, const LessonSection *section, Error *error);

// Fills in a key's value, if the section has the key.
bool lesson_fill(const Lesson *lesson, const LessonSection *section, const char *key, Text *text,
                 Error *error);
