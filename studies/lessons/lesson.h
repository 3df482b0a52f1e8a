// Lessons: data files that run simulations, and fill charts and sentences from the results.
// docs/teach.md describes the files.
#pragma once

#include "report/document/document.h"
#include "scenarios/scenario.h"
#include "studies/trials/parallel.h"

#define BUILTIN_LESSONS "studies/lessons/builtin"

typedef struct {
    const Scenario *overrides; // the user's settings: they win, except over what a lesson varies
    const char *flags;         // the same as they were typed, for the commands to try next
    const Parallel *parallel;  // may be NULL
    bool wants_page;           // so explorers are worked out, which takes many more runs
} LessonOptions;

// Gives a built-in lesson, or the one in a file.
bool lesson_give(const char *name_or_path, const LessonOptions *options, Document *document,
                 Error *error);
// The built-in lessons, in the order in which to take them. `csv` has each one's name and question.
bool lessons_list(Document *document, Error *error);
// Writes a page for every built-in lesson into a folder, with index.html, and describes them.
bool lessons_write_course(const char *folder, const LessonOptions *options, Document *document,
                          Error *error);
