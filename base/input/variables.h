// Variables in deployment files. Only those that a file defines have values, never those of our
// own environment. Any other stays in the text as ${NAME}, and so does one that holds a secret.
#pragma once

#include "base/input/entries.h"

enum { LONGEST_VALUE_BYTES = 1 << 16, MOST_VARIABLES = 1000 };

typedef enum {
    SYNTAX_SHELL,      // $NAME, ${NAME}, ${NAME:-default}
    SYNTAX_COMPOSE,    // the same, and $$ for a dollar; a default wins over the service's own
    SYNTAX_KUBERNETES, // $(NAME), and $$ for a dollar
} VariableSyntax;

// Appends what the reference at `dollar` stands for, and gives what follows it.
const char *variable_expand(const char *dollar, VariableSyntax syntax, const Entries *variables,
                            Text *text);
// Expands every reference, into a new string. It stops soon after LONGEST_VALUE_BYTES are added.
char *variables_expand(const char *raw, VariableSyntax syntax, const Entries *variables);
// Takes "NAME=VALUE"; false if the word is not of that form.
bool variables_assign(Entries *variables, const char *word, const char *place);
// The length of the variable's name at the start of the text; 0 if there is none.
size_t variable_name_length(const char *text);
// The first ${NAME} in the text; NULL if there is none.
const char *variable_left_in(const char *text);

// A flag's or a variable's name such as api-key or HF_TOKEN.
bool name_is_secret(const char *name);
// A token, a URL with a password, or JSON with a secret member.
bool value_holds_secret(const char *value);
// Quotes a word for a shell, leaving its variables, and nothing else, to be expanded.
void add_word_with_variables(Text *text, const char *lead, const char *raw);
