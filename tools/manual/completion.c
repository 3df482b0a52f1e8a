// Bash functions that list what may come next on a command line. In a list, FILE stands for any
// file's name.
#include "base/embedded.h"
#include "base/memory.h"
#include "cli/arguments.h"
#include "models/catalog.h"
#include "scenarios/topics.h"
#include "sim/results/metrics.h"
#include "studies/lessons/lesson.h"
#include "tools/manual/manual.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void write_embedded(const char *folder, FILE *stream) {
    for (const EmbeddedFile *file = NULL; (file = embedded_next(folder, file));)
        fprintf(stream, " %s", file->name);
}

// One word of a usage: a choice in lower case, or a placeholder in capitals.
static void write_placeholder(const char *word, FILE *stream) {
    if (islower((unsigned char)word[0]))
        fprintf(stream, " %s", word);
    if (text_equal(word, "SCENARIO"))
        write_embedded(BUILTIN_SCENARIOS, stream);
    if (text_equal(word, "LESSON"))
        write_embedded(BUILTIN_LESSONS, stream);
    for (size_t i = 0; text_equal(word, "METRIC") && i < METRIC_COUNT; i++)
        fprintf(stream, " %s", metric_table[i].name);
}

// Every choice in a usage such as "text|json" or "[FILE|SCENARIO]", up to a space or a dot.
static void write_usage(const char *usage, FILE *stream) {
    char *copy = text_format("%.*s", (int)strcspn(usage, " ."), usage), *rest = copy;
    for (const char *word = NULL; (word = strsep(&rest, "|[]=,:"));)
        write_placeholder(word, stream);
    free(copy);
}

static void write_flag(const char *name, FILE *stream) {
    char *flag = flag_spelling(name);
    fprintf(stream, " %s", flag);
    free(flag);
}

static void write_flags(FILE *stream) {
    fputs("_fleetwatt_setting_flags='", stream);
    for (Setting setting = {0}; settings_next(&setting);)
        write_flag(setting.field->name, stream);
    fputs("'\n\n_fleetwatt_flags() {\n    case $1 in\n", stream);
    for (const Command *const *command = commands; *command; command++) {
        fprintf(stream, "    %s) echo \"", (*command)->name);
        for (size_t i = 0; command_option(*command, i); i++)
            write_flag(command_option(*command, i)->name, stream);
        fprintf(stream, "%s\" ;;\n",
                (*command)->takes_settings ? " $_fleetwatt_setting_flags" : "");
    }
    fputs("    esac\n}\n\n", stream);
}

static void open_case(const char *command, const char *name, FILE *stream) {
    char *flag = flag_spelling(name);
    fprintf(stream, "    %s:%s) echo '", command, flag);
    free(flag);
}

static void write_option_values(const Command *command, FILE *stream) {
    const Option *option = NULL;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        if (!option->value)
            continue;
        open_case(command->name, option->name, stream);
        write_usage(option->value, stream);
        const bool is_path = strstr(option->value, "FILE") || strstr(option->value, "TABLE") ||
                             strstr(option->value, "DIR");
        fprintf(stream, "%s' ;;\n", is_path ? " FILE" : "");
    }
}

static void write_built_in_names(const Field *field, FILE *stream) {
    static const struct {
        const char *ending, *folder;
    } catalogs[] = {{"gpu", CATALOG_GPUS},
                    {"model", CATALOG_LLMS},
                    {"engine", CATALOG_ENGINES},
                    {"extends", BUILTIN_SCENARIOS}};
    for (size_t i = 0; i < COUNT_OF(catalogs); i++)
        if (text_ends_with(field->name, catalogs[i].ending))
            write_embedded(catalogs[i].folder, stream);
}

static void write_setting_values(const Field *field, FILE *stream) {
    Text syntax = {0};
    field_syntax(field, &syntax);
    open_case("*", field->name, stream);
    write_usage(text_chars(&syntax), stream);
    for (const Policy *const *policy = policies; *policy; policy++)
        if (text_equal(field->name, policy_kind_names[(*policy)->kind]))
            fprintf(stream, " %s", (*policy)->name);
    if (field->type == FIELD_TYPE_PATH)
        write_built_in_names(field, stream);
    fprintf(stream, "%s' ;;\n", strstr(text_chars(&syntax), "FILE") ? " FILE" : "");
    text_free(&syntax);
}

static void write_values(FILE *stream) {
    fputs("# Fails for a flag that takes no value.\n"
          "_fleetwatt_values() {\n    case $1:$2 in\n",
          stream);
    for (const Command *const *command = commands; *command; command++)
        write_option_values(*command, stream);
    for (Setting setting = {0}; settings_next(&setting);)
        write_setting_values(setting.field, stream);
    fputs("    *) return 1 ;;\n    esac\n}\n\n", stream);
}

static void write_operand_case(const char *command, const char *place, const char *usage,
                               FILE *stream) {
    fprintf(stream, "    %s:%s) echo '", command, place);
    write_usage(usage, stream);
    fprintf(stream, "%s' ;;\n", islower((unsigned char)usage[0]) ? "" : " FILE");
}

static void write_operands(FILE *stream) {
    fputs("_fleetwatt_operands() {\n    case $1:$2 in\n", stream);
    for (const Command *const *each = commands; *each; each++) {
        const char *usage = (*each)->operands, *last = strrchr(usage, ' ');
        write_operand_case((*each)->name, "0", usage, stream);
        if ((*each)->most_operands > 1)
            write_operand_case((*each)->name, "*", last ? last + 1 : usage, stream);
    }
    fputs("    esac\n}\n\n", stream);
}

void completion_write_words(FILE *stream) {
    fputs("# Bash completion for fleetwatt. The word lists are made from its own tables.\n\n"
          "_fleetwatt_commands='",
          stream);
    for (const Command *const *command = commands; *command; command++)
        fprintf(stream, " %s", (*command)->name);
    fputs("'\n_fleetwatt_topics='", stream);
    for (const Topic *topic = topics; topic->name; topic++)
        fprintf(stream, " %s", topic->name);
    fputs("'\n", stream);
    write_flags(stream);
    write_values(stream);
    write_operands(stream);
}
