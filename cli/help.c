#include "cli/help.h"

#include "base/suggest.h"
#include "cli/arguments.h"
#include "report/text.h"
#include "scenarios/topics.h"
#include "sim/policies/script/hooks.h"
#include "sim/policies/script/sights.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void write_entry(const char *name, const char *help, size_t indent, FILE *stream) {
    const size_t used = 2 + text_width(name);
    fprintf(stream, "  %s%s%*s", name, used + 2 > indent ? "\n" : "",
            (int)(used + 2 > indent ? indent : indent - used), "");
    text_write_wrapped(help, indent, terminal_of(stream).width, stream);
}

static const Command *command_after(int rank) {
    const Command *next = NULL;
    for (const Command *const *each = commands; *each; each++)
        if ((*each)->rank > rank && (!next || (*each)->rank < next->rank))
            next = *each;
    return next;
}

static void write_paragraph(const char *text, FILE *stream) {
    putc('\n', stream);
    text_write_wrapped(text, 0, terminal_of(stream).width, stream);
}

static void write_topics(FILE *stream) {
    write_paragraph("Every setting is a flag, such as --power-cap 400W. `fleetwatt help TOPIC` "
                    "lists those of one topic, and `fleetwatt help SETTING` explains one:",
                    stream);
    for (const Topic *topic = topics; topic->name; topic++)
        write_entry(topic->name, topic->summary, 16, stream);
}

void help_write_overview(FILE *stream) {
    fputs("fleetwatt simulates the energy and latency of LLM inference fleets.\n\n"
          "Usage: fleetwatt COMMAND [SCENARIO] [flags]\n\n",
          stream);
    for (const Command *each = command_after(INT_MIN); each; each = command_after(each->rank))
        write_entry(each->name, each->summary, 13, stream);
    write_topics(stream);
    write_paragraph("Start with `fleetwatt run chat`. Each command takes --help, and --version "
                    "names this build. Exit status: 0 done; 1 a check failed or nothing "
                    "qualified; 2 bad input or a failed write; 130 interrupted.",
                    stream);
}

enum { FLAG_COLUMNS = 30, LONGEST_SYNTAX = 48 };

static void write_flag(const char *name, const char *value, const char *help, FILE *stream) {
    char *flag = flag_spelling(name),
         *usage = text_format("%s%s%s", flag, value ? " " : "", value ? value : "");
    write_entry(usage, help, FLAG_COLUMNS, stream);
    free(usage);
    free(flag);
}

static void write_setting(const Field *field, FILE *stream) {
    Text syntax = {0}, help = {0};
    field_syntax(field, &syntax);
    // A long list of choices can wrap only among the words.
    const bool is_long = syntax.length > LONGEST_SYNTAX;
    text_add(&help, "%s", field->help);
    for (char *rest = syntax.chars; is_long && rest;) {
        const char *separator = rest == syntax.chars ? ": " : ", ";
        text_add(&help, "%s%s", separator, strsep(&rest, "|"));
    }
    if (field_default(field)[0])
        text_add(&help, " (%s)", field_default(field));
    write_flag(field->name, is_long ? "NAME" : text_chars(&syntax), text_chars(&help), stream);
    text_free(&syntax);
    text_free(&help);
}

static void write_common_settings(FILE *stream) {
    fputs("\nCommon settings, with their defaults in brackets:\n", stream);
    for (Setting setting = {0}; settings_next(&setting);)
        if (setting.field->is_common)
            write_setting(setting.field, stream);
}

static void write_topic_names(FILE *stream) {
    Text text = {0};
    text_add(&text, "Every setting is a flag, such as --power-cap 400W. `fleetwatt help TOPIC` "
                    "lists them by topic");
    for (const Topic *topic = topics; topic->name; topic++)
        text_add(&text, "%s %s", topic == topics ? ":" : ",", topic->name);
    text_add(&text, ".");
    write_paragraph(text_chars(&text), stream);
    text_free(&text);
}

void help_write_command(const Command *command, FILE *stream) {
    fprintf(stream, "Usage: fleetwatt %s %s [flags]\n\n", command->name, command->operands);
    text_write_wrapped(command->summary, 0, terminal_of(stream).width, stream);
    if (command->examples)
        fprintf(stream, "\nExamples:\n%s", command->examples);
    fputs("\nFlags:\n", stream);
    const Option *option = NULL;
    for (size_t i = 0; (option = command_option(command, i)); i++)
        write_flag(option->name, option->value, option->help, stream);
    if (text_equal(command->name, "run"))
        write_common_settings(stream);
    if (command->takes_settings)
        write_topic_names(stream);
}

// The policies that this setting chooses among, if any.
static void write_policies(const Field *field, FILE *stream) {
    for (const Policy *const *policy = policies; *policy; policy++) {
        if (!text_equal(field->name, policy_kind_names[(*policy)->kind]))
            continue;
        char *name = text_format("    %s", (*policy)->name);
        write_entry(name, (*policy)->help, FLAG_COLUMNS, stream);
        free(name);
    }
}

static void write_script_interface(FILE *stream) {
    fputs("\nA script defines any of these functions:\n", stream);
    for (const HookSpec *hook = hook_specs; hook < hook_specs + HOOK_COUNT; hook++) {
        char *call = text_format("%s(%s)", hook->name, hook->arguments);
        write_entry(call, hook->help, FLAG_COLUMNS, stream);
        free(call);
        for (size_t i = 0; i < MOST_ANSWERS && hook->keys[i].name; i++) {
            char *answer = text_format("  { %s }", hook->keys[i].name);
            write_entry(answer, hook->keys[i].help, FLAG_COLUMNS, stream);
            free(answer);
        }
    }
    for (SightKind kind = 0; kind < SIGHT_KIND_COUNT; kind++) {
        Text fields = {0};
        sights_describe(kind, &fields);
        text_add(&fields, ".");
        write_paragraph(fields.chars, stream);
        text_free(&fields);
    }
}

static void write_topic(const Topic *topic, FILE *stream) {
    fprintf(stream, "%s. Defaults are in brackets.\n", topic->summary);
    for (SectionKind section = 0; section < SECTION_SCHEDULE; section++) {
        bool is_first = true;
        for (Setting setting = {0}; topic_next(topic, &setting);) {
            if (setting.section != section)
                continue;
            if (is_first)
                fprintf(stream, "\nAs flags, or in a file under [%s]:\n", section_names[section]);
            is_first = false;
            write_setting(setting.field, stream);
            write_policies(setting.field, stream);
        }
    }
    if (text_equal(topic->name, "scripts"))
        write_script_interface(stream);
    fprintf(stream, "\nThe manual says more in docs/%s.\n", topic->page);
}

static void write_one_setting(const Setting *setting, FILE *stream) {
    write_setting(setting->field, stream);
    write_policies(setting->field, stream);
    fprintf(stream, "\nIn a file, it is `%s` under [%s].\nSee also `fleetwatt help %s`.\n",
            setting->field->name, section_names[setting->section], topic_of(setting)->name);
}

bool help_write_about(const char *name, FILE *stream, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (const Command *const *each = commands; *each; each++) {
        if (text_equal((*each)->name, name)) {
            help_write_command(*each, stream);
            return true;
        }
        suggestion_offer(&suggestion, (*each)->name);
    }
    for (const Topic *topic = topics; topic->name; topic++) {
        if (text_same_name(topic->name, name)) {
            write_topic(topic, stream);
            return true;
        }
        suggestion_offer(&suggestion, topic->name);
    }
    for (Setting setting = {0}; settings_next(&setting);) {
        if (text_same_name(setting.field->name, name + strspn(name, "-"))) {
            write_one_setting(&setting, stream);
            return true;
        }
        suggestion_offer(&suggestion, setting.field->name);
    }
    suggestion_explain(
        &suggestion, "command, topic or setting",
        "See `fleetwatt --help`, or `fleetwatt list metrics` for the names of results", error);
    return false;
}
