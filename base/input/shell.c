#include "base/input/shell.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_EXPANDED_BYTES = 1 << 20 };

typedef enum { FOR_COMMAND, FOR_OUTPUT, FOR_INPUT, FOR_DELIMITER } Purpose;

// One command, as it is read.
typedef struct {
    Shell *shell;
    Entries *words;
    Text word, output, delimiter;
    bool has_word; // perhaps an empty one, in quotes
    bool is_array; // between the brackets of NAME=(...)
    int word_line;
    Purpose purpose;
} Lexer;

char *place_text(const char *path, int line) {
    return line ? text_format("%s:%d", path, line) : memory_copy_text(path);
}

static char take(Shell *shell) {
    const char letter = *shell->at;
    shell->at += letter != '\0';
    shell->line += letter == '\n' && shell->line;
    return letter;
}

static void start_word(Lexer *lexer) {
    lexer->word_line = lexer->has_word ? lexer->word_line : lexer->shell->line;
    lexer->has_word = true;
}

static void add_letter(Lexer *lexer, char letter) {
    start_word(lexer);
    text_add_bytes(&lexer->word, &letter, 1);
}

static void end_word(Lexer *lexer) {
    if (lexer->is_array && !text_ends_with(text_chars(&lexer->word), VALUE_BREAK))
        add_letter(lexer, *VALUE_BREAK);
    if (!lexer->has_word || lexer->is_array)
        return;
    char *place = place_text(lexer->shell->path, lexer->word_line);
    if (lexer->purpose == FOR_COMMAND)
        entries_add(lexer->words, "", text_chars(&lexer->word), place);
    else if (lexer->purpose == FOR_DELIMITER ||
             (lexer->purpose == FOR_OUTPUT && !lexer->output.length))
        text_add(lexer->purpose == FOR_OUTPUT ? &lexer->output : &lexer->delimiter, "%s",
                 text_chars(&lexer->word));
    free(place);
    text_clear(&lexer->word);
    lexer->has_word = false;
    lexer->purpose = FOR_COMMAND;
}

static bool word_assigns(const Lexer *lexer) {
    const char *word = text_chars(&lexer->word);
    const char *after = word + variable_name_length(word);
    return after > word && after[*after == '+'] == '=';
}

static void read_variable(Lexer *lexer, bool is_quoted) {
    Shell *shell = lexer->shell;
    Text value = {0};
    if (*shell->at == '`') {
        text_add(&value, "${COMMAND_OUTPUT}");
        shell->at += 1 + strcspn(shell->at + 1, "`");
        take(shell);
    } else {
        const char *name = shell->at + 1 + (shell->at[1] == '{');
        const size_t length = variable_name_length(name);
        const bool assigns = name[-1] == '{' && length && text_starts_with(name + length, ":=");
        shell->at = variable_expand(shell->at, SYNTAX_SHELL, shell->variables, &value);
        char *assignment =
            assigns ? text_format("%.*s=%s", (int)length, name, text_chars(&value)) : NULL;
        if (assignment)
            variables_assign(shell->variables, assignment, shell->path);
        free(assignment);
    }
    const bool splits = !is_quoted && (lexer->is_array || !word_assigns(lexer));
    shell->expanded_bytes += value.length;
    for (const char *at = text_chars(&value); *at && shell->expanded_bytes <= MOST_EXPANDED_BYTES;
         at++) {
        if (*at != *VALUE_BREAK && !(splits && strchr(" \t\n", *at)))
            add_letter(lexer, *at);
        else if (lexer->word.length)
            end_word(lexer);
    }
    lexer->has_word &= !strchr(text_chars(&value), *VALUE_BREAK) || lexer->word.length;
    text_free(&value);
}

static bool read_quoted(Lexer *lexer, Error *error) {
    Shell *shell = lexer->shell;
    start_word(lexer);
    for (const char quote = take(shell); *shell->at != quote;) {
        if (!*shell->at)
            return FAIL(error, "a quote is never closed; mend the command");
        if (quote == '"' && strchr("$`", *shell->at)) {
            read_variable(lexer, true);
            continue;
        }
        const bool escapes =
            quote == '"' && *shell->at == '\\' && shell->at[1] && strchr("\"\\$`\n", shell->at[1]);
        shell->at += escapes;
        const char letter = take(shell);
        if (!escapes || letter != '\n')
            add_letter(lexer, letter);
    }
    take(shell);
    return true;
}

// People leave spaces after the backslash that continues a line, and YAML folds the line's end.
static void read_escape(Lexer *lexer) {
    Shell *shell = lexer->shell;
    const size_t spaces = strspn(++shell->at, " \t");
    if (shell->at[spaces] == '\n') {
        shell->at += spaces;
        take(shell);
    } else if (*shell->at && (lexer->has_word || !spaces)) {
        add_letter(lexer, take(shell));
    }
}

static void read_redirection(Lexer *lexer) {
    Shell *shell = lexer->shell;
    if (lexer->word.length == 1 && strchr("012", lexer->word.chars[0])) {
        text_clear(&lexer->word);
        lexer->has_word = false;
    }
    end_word(lexer);
    const bool is_document = text_starts_with(shell->at, "<<") && shell->at[2] != '<';
    lexer->purpose = is_document ? FOR_DELIMITER : (*shell->at == '<' ? FOR_INPUT : FOR_OUTPUT);
    shell->at += strspn(shell->at, is_document ? "<-" : "<>&");
}

static void read_here_document(Lexer *lexer) {
    Shell *shell = lexer->shell;
    Text body = {0};
    for (bool has_ended = false; *shell->at && !has_ended; take(shell)) {
        const size_t length = strcspn(shell->at, "\n"), indent = strspn(shell->at, " \t");
        has_ended = length - indent == lexer->delimiter.length &&
                    text_starts_with(shell->at + indent, lexer->delimiter.chars);
        if (!has_ended)
            text_add(&body, "%.*s\n", (int)length, shell->at);
        shell->at += length;
    }
    char *content = variables_expand(text_chars(&body), SYNTAX_SHELL, shell->variables);
    shell->expanded_bytes += strlen(content);
    if (shell->files && lexer->output.length)
        entries_add(shell->files, path_base_name(lexer->output.chars), content, shell->path);
    free(content);
    text_free(&body);
}

// Gives whether the command ends here.
static bool read_separator(Lexer *lexer) {
    const char letter = take(lexer->shell);
    if (letter == '(' && word_assigns(lexer) && text_ends_with(lexer->word.chars, "="))
        lexer->is_array = true;
    const bool is_space = strchr(" \t", letter) || lexer->is_array ||
                          (letter == '\n' && lexer->shell->is_one_command);
    end_word(lexer);
    lexer->is_array &= letter != ')';
    if (letter == '\n' && lexer->delimiter.length)
        read_here_document(lexer);
    return !is_space;
}

static bool check_limits(const Lexer *lexer, Error *error) {
    if (lexer->shell->expanded_bytes > MOST_EXPANDED_BYTES)
        return FAIL(error, "the variables expand to over %d MiB; write the values out",
                    MOST_EXPANDED_BYTES >> 20);
    return (lexer->words->count <= MOST_WORDS &&
            lexer->shell->variables->count <= MOST_VARIABLES) ||
           FAIL(error, "over %d words in a command, or %d variables; check the path", MOST_WORDS,
                MOST_VARIABLES);
}

static bool read_command(Lexer *lexer, Error *error) {
    Shell *shell = lexer->shell;
    for (bool has_ended = false; *shell->at && !has_ended;) {
        const char letter = *shell->at;
        if (letter == '#' && (!lexer->has_word || lexer->is_array))
            shell->at += strcspn(shell->at, "\n");
        else if (letter == '$' || letter == '`')
            read_variable(lexer, false);
        else if (letter == '\\')
            read_escape(lexer);
        else if (letter == '<' || letter == '>')
            read_redirection(lexer);
        else if (strchr(" \t\n;&|()", letter))
            has_ended = read_separator(lexer);
        else if (letter != '"' && letter != '\'')
            add_letter(lexer, take(shell));
        else if (!read_quoted(lexer, error))
            return false;
        if (!check_limits(lexer, error))
            return false;
    }
    end_word(lexer);
    return true;
}

static void keep_echoed_file(const Lexer *lexer) {
    const Entries *words = lexer->words;
    const char *program = words->count > 1 ? words->items->value : "";
    if (lexer->shell->files && lexer->output.length &&
        (text_equal(program, "echo") || text_equal(program, "printf")))
        entries_add(lexer->shell->files, path_base_name(lexer->output.chars),
                    words->items[words->count - 1].value, lexer->shell->path);
}

static void keep_assignments(Shell *shell, const Entries *words) {
    static const char *const keywords[] = {"export", "local", "readonly", "declare", "-r",
                                           "-x",     "then",  "else",     "do"};
    FOR_ENTRIES(word, words) {
        bool goes_on = variables_assign(shell->variables, word->value, word->place);
        for (size_t i = 0; i < COUNT_OF(keywords); i++)
            goes_on |= text_equal(word->value, keywords[i]);
        if (!goes_on)
            return;
    }
}

ReadStatus shell_next_command(Shell *shell, Entries *words, Error *error) {
    entries_free(words);
    while (*shell->at && !words->count) {
        Lexer lexer = {.shell = shell, .words = words};
        char *place = place_text(shell->path, shell->line);
        const bool ok = read_command(&lexer, error) || FAIL_AT(error, "%s", place);
        free(place);
        keep_echoed_file(&lexer);
        text_free(&lexer.word);
        text_free(&lexer.output);
        text_free(&lexer.delimiter);
        if (!ok)
            return READ_FAILED;
    }
    keep_assignments(shell, words);
    return words->count ? READ_OK : READ_END;
}
