// [guess] and [exercise].
#include "studies/lessons/steps.h"

#include <stdint.h>

// "option LABEL = CONDITION". The view of an option says whether it is right.
static bool add_option(const Lesson *lesson, const IniEntry *entry, const char *explanation,
                       Explorer *guess, int *right, Error *error) {
    const Scope scope = {.experiments = &lesson->experiments};
    Text label = {0};
    double holds = 0;
    const bool ok = template_fill(&scope, entry_name(entry, "option "), &label, NULL, error) &&
                    formula_value(&scope, entry->value, &holds, error) &&
                    (!notes_hold(&guess->controls->options, text_chars(&label)) ||
                     FAIL(error, "two options read '%s'; reword one", text_chars(&label)));
    notes_add(&guess->controls->options, "%s", text_chars(&label));
    document_add(explorer_add_view(guess), BLOCK_PARAGRAPH, "%s %s",
                 holds > 0 ? "✓ Right." : "✗ Not here.", explanation);
    *right += holds > 0;
    text_free(&label);
    return ok;
}

bool step_guess(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"text", "option ", "explain", NULL};
    const char *unused = NULL;
    Text question = {0}, explanation = {0};
    bool ok = section_check_keys(section, keys, error) &&
              section_require(section, "text", &unused, error) &&
              lesson_fill(lesson, section, "text", &question, error) &&
              lesson_fill(lesson, section, "explain", &explanation, error);
    Explorer *guess = &document_add(lesson->document, BLOCK_EXPLORER, "Guess first")->explorer;
    explorer_add_control(guess, CONTROL_GUESS, text_chars(&question))->start = SIZE_MAX;
    int right = 0;
    for (const IniEntry *entry = section->entries; ok && entry < section->end; entry++)
        ok = !entry_name(entry, "option ") ||
             add_option(lesson, entry, text_chars(&explanation), guess, &right, error);
    text_free(&question);
    text_free(&explanation);
    return ok && (right || FAIL(error, "no option is right for these results; add one that is"));
}

bool step_exercise(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"text", "answer", "when", NULL};
    const char *unused = NULL;
    Text question = {0}, answer = {0};
    bool holds = false;
    const bool ok = section_check_keys(section, keys, error) &&
                    lesson_condition(lesson, section, &holds, error) &&
                    section_require(section, "text", &unused, error) &&
                    section_require(section, "answer", &unused, error) &&
                    lesson_fill(lesson, section, "text", &question, error) &&
                    lesson_fill(lesson, section, "answer", &answer, error);
    if (holds) {
        Block *block = document_add(lesson->document, BLOCK_PARAGRAPH, "Exercise %d. %s",
                                    ++lesson->exercises, text_chars(&question));
        block->role = ROLE_EXERCISE;
        block->stands_apart = true;
        document_add(lesson->document, BLOCK_PARAGRAPH, "Answer: %s", text_chars(&answer))->role =
            ROLE_SOLUTION;
    }
    text_free(&question);
    text_free(&answer);
    return ok;
}
