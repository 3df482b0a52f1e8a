#include "cli/arguments.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "scenarios/deployment/server_flags.h"
#include "traces/read/store.h"

#include <stdlib.h>
#include <string.h>

static const char *const format_names[] = {"text", "json", "csv", "markdown", NULL};

static const Option setting_options[] = {
    {"set", "NAME.KEY=VALUE", .help = "Change a setting for one workload or pool only",
     .repeats = true},
    {"at", "'TIME KEY=VALUE'", .help = "Change a setting during the run, as [schedule] does",
     .repeats = true},
    {0},
};
static const Option page_options[] = {
    {"html", "FILE", .help = "Also write the report as one self-contained page"}, {0}};
static const Option common_options[] = {
    {"format", "text|json|csv|markdown", .help = "How to print the result (text)"},
    {"help", NULL, .help = "Show this help", .repeats = true},
    {0},
};

const Option *command_option(const Command *command, size_t index) {
    const Option *const tables[] = {
        command->options, command->shared_options, command->writes_html ? page_options : NULL,
        command->takes_settings ? setting_options : NULL, common_options};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Option *option = tables[i]; option && option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

typedef struct {
    Invocation *invocation;
    char **rest;
    const char *name;     // without its dashes
    const char *attached; // what followed '=', or NULL
} Parser;

static bool add_flag(const Parser *parser, const char *name, const char *value, bool is_setting) {
    *APPEND(parser->invocation->flags, parser->invocation->flag_count) =
        (Flag){name, value, is_setting};
    return true;
}

// A flag is no value, except among a server's flags.
static const char *take_value(Parser *parser) {
    if (parser->attached || !*parser->rest)
        return parser->attached;
    return !text_starts_with(*parser->rest, "--") || text_same_name(parser->name, SERVER_FLAGS)
               ? *parser->rest++
               : NULL;
}

static bool take_option(Parser *parser, const Option *option, Error *error) {
    if (!option->repeats && invocation_value(parser->invocation, option->name))
        return FAIL(error, "--%s is given twice; keep one", option->name);
    if (!option->value)
        return parser->attached ? FAIL(error, "--%s takes no value", option->name)
                                : add_flag(parser, option->name, "", false);
    const char *value = take_value(parser);
    if (!value || !value[0])
        return FAIL(error, "--%s needs a value: --%s %s", option->name, option->name,
                    option->value);
    return add_flag(parser, option->name, value, false);
}

static bool is_switch(const Field *field) {
    return field->type == FIELD_TYPE_BOOL || field->choices == toggle_names;
}

// As in vLLM, a switch may stand alone.
static bool take_setting(Parser *parser, const Setting *setting, Error *error) {
    const Field *field = setting->field;
    if (is_switch(field) && !parser->attached &&
        !(*parser->rest && setting_check(setting, *parser->rest, error)))
        return add_flag(parser, field->name, "true", true);
    const char *value = take_value(parser);
    if (value)
        return add_flag(parser, field->name, value, true);
    Text syntax = {0};
    field_syntax(field, &syntax);
    error_set(error, "--%s needs a value: --%s %s", parser->name, parser->name,
              text_chars(&syntax));
    text_free(&syntax);
    return false;
}

static bool fail_unknown(const Parser *parser, Error *error) {
    const Command *command = parser->invocation->command;
    char *typed = text_format("--%s", parser->name);
    Suggestion suggestion = {.typed = typed};
    Notes names = {0};
    for (size_t i = 0; command_option(command, i); i++)
        notes_add(&names, "%s", command_option(command, i)->name);
    for (Setting setting = {0}; command->takes_settings && settings_next(&setting);)
        notes_add(&names, "%s", setting.field->name);
    for (size_t i = 0; i < names.count; i++) {
        char *flag = flag_spelling(names.items[i]);
        suggestion_offer(&suggestion, flag);
        free(flag);
    }
    char *advice = text_format("See `fleetwatt %s --help`", command->name);
    suggestion_explain(&suggestion, "flag", advice, error);
    notes_free(&names);
    free(advice);
    free(typed);
    return false;
}

static bool take_flag(Parser *parser, Error *error) {
    const Command *command = parser->invocation->command;
    const Option *option = NULL;
    for (size_t i = 0; (option = command_option(command, i)); i++)
        if (text_same_name(option->name, parser->name))
            return take_option(parser, option, error);
    Setting setting;
    if (command->takes_settings && settings_find(parser->name, &setting, error))
        return take_setting(parser, &setting, error);
    if (command->takes_settings && !parser->attached && text_starts_with(parser->name, "no-") &&
        settings_find(parser->name + strlen("no-"), &setting, error) && is_switch(setting.field))
        return add_flag(parser, setting.field->name, "false", true);
    return fail_unknown(parser, error);
}

// Goes on after a fault, for on_bad_usage, and gives the first.
static bool take_arguments(Invocation *invocation, char **arguments, Error *error) {
    Parser parser = {.invocation = invocation, .rest = arguments};
    bool ok = true;
    for (bool flags_ended = false; *parser.rest;) {
        char *argument = *parser.rest++;
        if (flags_ended || argument[0] != '-' || !argument[1]) {
            *APPEND(invocation->operands, invocation->operand_count) = argument;
        } else if (text_equal(argument, "--")) {
            flags_ended = true;
        } else {
            char *value = argument + (argument[1] == '-' ? 2 : 1);
            parser.name = text_equal(argument, "-h") ? "help" : strsep(&value, "=");
            parser.attached = text_equal(argument, "-h") ? NULL : value;
            ok &= take_flag(&parser, ok ? error : &(Error){0});
        }
    }
    return ok;
}

bool arguments_parse(const Command *command, char **arguments, Invocation *invocation,
                     Error *error) {
    *invocation = (Invocation){.command = command};
    if (!take_arguments(invocation, arguments, error))
        return false;
    invocation->wants_help = invocation_value(invocation, "help") != NULL;
    const Field format_field =
        FIELD_CHOICE(Invocation, "format", format, format_names, .fallback = "text");
    const char *format = invocation_value(invocation, "format");
    if (!field_parse(&format_field, format ? format : "", invocation, error))
        return FAIL_AT(error, "--format");
    if (invocation->wants_help)
        return true;
    if (invocation->operand_count > command->most_operands)
        return FAIL(error, "'%s' is one argument too many; usage: fleetwatt %s %s [flags]",
                    invocation->operands[command->most_operands], command->name, command->operands);
    return invocation->operand_count >= command->least_operands ||
           FAIL(error, "an argument is missing; usage: fleetwatt %s %s [flags]", command->name,
                command->operands);
}

void invocation_free(Invocation *invocation) {
    free(invocation->operands);
    free(invocation->flags);
    trace_store_free(invocation->spools.traces);
    spools_free(&invocation->spools);
}
