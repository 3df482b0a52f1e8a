#include "cli/command.h"
#include "cli/console.h"
#include "cli/emit.h"
#include "studies/lessons/lesson.h"

#include <stdlib.h>
#include <string.h>

// The settings among the flags, as they would be typed again.
static void spell_settings(const Invocation *invocation, Text *text) {
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const Flag *flag = &invocation->flags[i];
        if (!flag->is_setting && !text_equal(flag->name, "set") && !text_equal(flag->name, "at"))
            continue;
        char *spelling = flag_spelling(flag->name);
        text_add(text, " %s", spelling);
        text_add_shell_word(text, " ", flag->value);
        free(spelling);
    }
}

static ExitStatus learn(Invocation *invocation, Error *error) {
    Scenario overrides;
    Document document = {0};
    Text flags = {0};
    spell_settings(invocation, &flags);
    const LessonOptions options = {&overrides, text_chars(&flags),
                                   &(Parallel){.should_stop = console_is_interrupted},
                                   .wants_page = invocation_value(invocation, "html") != NULL};
    bool ok = invocation_scenario(invocation, NULL, &overrides, error);
    console_catch_interrupt();
    if (invocation->operand_count) {
        ok = ok && lesson_give(invocation->operands[0], &options, &document, error);
    } else if (invocation_page_folder(invocation)) {
        ok = ok &&
             lessons_write_course(invocation_page_folder(invocation), &options, &document, error);
    } else {
        ok = ok && lessons_list(&document, error);
        if (flags.length)
            notes_add(&document.warnings, "Settings have no effect on this list; name a lesson.");
    }
    ok = ok && invocation_emit(invocation, &document, error);
    document_free(&document);
    scenario_free(&overrides);
    text_free(&flags);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_learn = {
    .name = "learn",
    .rank = 100,
    .operands = "[LESSON]",
    .most_operands = 1,
    .summary = "Why is the cost curve U-shaped? Lists the lessons, or gives one",
    .examples = "  fleetwatt learn u-curve\n"
                "  fleetwatt learn batching --gpu a100-sxm --model qwen3-14b\n"
                "  fleetwatt learn money --html money.html    # a page with sliders\n"
                "  fleetwatt learn --html course              # every lesson, in a folder\n"
                "  fleetwatt learn mine.ini                   # a lesson of your own\n",
    .takes_settings = true,
    .writes_html = true,
    .writes_folder = true,
    .run = learn,
};
