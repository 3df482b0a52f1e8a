#include "base/input/variables.h"

#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

size_t variable_name_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

static size_t reference_length(const char *text) {
    const size_t name = text[0] == '$' && text[1] == '{' ? variable_name_length(text + 2) : 0;
    return name && text[2 + name] == '}' ? name + 3 : 0;
}

const char *variable_left_in(const char *text) {
    const char *at = strchr(text, '$');
    while (at && !reference_length(at))
        at = strchr(at + 1, '$');
    return at;
}

// The bracket that closes the one at `open`, or the end of the text.
static const char *closing(const char *open) {
    const char *at = open;
    for (size_t depth = 0; *at; at++) {
        depth += *at == *open;
        if (*at == (*open == '(' ? ')' : '}') && !--depth)
            break;
    }
    return at;
}

static void add_value(const char *name, const char *fallback, VariableSyntax syntax,
                      const Entries *variables, Text *text) {
    const Entry *known = entries_find(variables, name);
    const bool takes_fallback = fallback && (!known || !*known->value || syntax == SYNTAX_COMPOSE);
    if (name_is_secret(name) || (!known && !fallback)) {
        text_add(text, "${%s}", name);
    } else if (takes_fallback && strlen(fallback) < 1000) {
        char *expanded = variables_expand(fallback, syntax, variables);
        text_add(text, "%s", expanded);
        free(expanded);
    } else {
        text_add(text, "%s", takes_fallback ? fallback : known->value);
    }
}

// What is between the braces. We do not work out ${NAME%suffix}, $1 or the like.
static void add_braced(const char *inside, VariableSyntax syntax, const Entries *variables,
                       Text *text) {
    const size_t length = variable_name_length(inside);
    const char *rest = inside + (length ? length : strspn(inside, "0123456789"));
    rest += rest[0] == ':' && rest[1] && strchr("-=?", rest[1]);
    const bool has_fallback = *rest == '-' || *rest == '=';
    char *name = length ? text_format("%.*s", (int)length, inside) : memory_copy_text("ARGUMENT");
    if (!*rest || has_fallback || *rest == '?' || *rest == '[')
        add_value(name, has_fallback ? rest + 1 : NULL, syntax, variables, text);
    else
        text_add(text, "${%s}", name);
    free(name);
}

// Whole numbers and variables under + - * and /, without inner brackets. False for anything else.
static bool work_out(const char *at, const Entries *variables, double *sum) {
    double term = 0;
    *sum = 0;
    for (char sign = '+';; sign = *at++) {
        at += strspn(at, " ");
        const size_t length =
            strspn(at, "0123456789") ? strspn(at, "0123456789") : variable_name_length(at);
        char *word = text_format("%.*s", (int)length, at), *end = NULL;
        const char *digits = isdigit((unsigned char)*word) ? word : entries_value(variables, word);
        const double number = (double)strtoll(digits, &end, 10);
        const bool is_number = end > digits && !*end && !name_is_secret(word);
        free(word);
        if (!is_number || !strchr("+-*/", sign) || (sign == '/' && number == 0))
            return false;
        *sum += strchr("+-", sign) ? term : 0;
        term = sign == '*'   ? term * number
               : sign == '/' ? trunc(term / number)
               : sign == '-' ? -number
                             : number;
        at += length + strspn(at + length, " ");
        if (!*at)
            return fabs(*sum += term) < 1e15;
    }
}

// What is between the brackets of $(...), which we work out only if it is plain arithmetic.
static void add_output(const char *inside, size_t length, const Entries *variables, Text *text) {
    enum { LONGEST_SUM = 200 };
    const bool is_sum =
        length > 2 && length < LONGEST_SUM && *inside == '(' && inside[length - 1] == ')';
    char *raw = text_format("%.*s", is_sum ? (int)length - 2 : 0, inside + is_sum);
    char *expression = variables_expand(raw, SYNTAX_SHELL, variables);
    double sum = 0;
    if (work_out(expression, variables, &sum))
        text_add(text, "%.0f", sum);
    else
        text_add(text, "${COMMAND_OUTPUT}");
    free(raw);
    free(expression);
}

const char *variable_expand(const char *dollar, VariableSyntax syntax, const Entries *variables,
                            Text *text) {
    const char *at = dollar + 1;
    const bool is_kubernetes = syntax == SYNTAX_KUBERNETES;
    const bool is_bracketed = *at == (is_kubernetes ? '(' : '{');
    const size_t name = variable_name_length(at + is_bracketed);
    if (syntax == SYNTAX_SHELL && *at && strchr("(@*123456789", *at)) {
        const char *end = *at == '(' ? closing(at) : at;
        if (*at == '(')
            add_output(at + 1, (size_t)(end - at - 1), variables, text);
        else
            text_add(text, "${ARGUMENT}");
        return end + (*end != '\0');
    }
    if (is_kubernetes ? !(is_bracketed && name && at[1 + name] == ')') : !(is_bracketed || name)) {
        text_add(text, "$");
        return at + (*at == '$' && syntax != SYNTAX_SHELL);
    }
    const char *end = is_bracketed ? closing(at) : at + name;
    char *inside = text_format("%.*s", (int)(end - at - is_bracketed), at + is_bracketed);
    add_braced(inside, syntax, variables, text);
    free(inside);
    return end + (is_bracketed && *end);
}

char *variables_expand(const char *raw, VariableSyntax syntax, const Entries *variables) {
    Text text = {0};
    const size_t longest = strlen(raw) + LONGEST_VALUE_BYTES;
    while (*raw && text.length <= longest) {
        const size_t plain = strcspn(raw, "$");
        text_add_bytes(&text, raw, plain);
        raw = raw[plain] ? variable_expand(raw + plain, syntax, variables, &text) : raw + plain;
    }
    return text_take(&text);
}

bool variables_assign(Entries *variables, const char *word, const char *place) {
    const size_t length = variable_name_length(word);
    const bool appends = word[length] == '+';
    if (!length || word[length + appends] != '=')
        return false;
    char *name = text_format("%.*s", (int)length, word);
    char *value =
        text_format("%.*s%.*s", appends ? LONGEST_VALUE_BYTES : 0, entries_value(variables, name),
                    LONGEST_VALUE_BYTES + 1, word + length + appends + 1);
    entries_set(variables, name, value, place);
    free(name);
    free(value);
    return true;
}

static bool ends_in_secret_word(const char *name, size_t length) {
    static const char *const endings[] = {"key",      "keys",        "token",        "secret",
                                          "password", "passwd",      "credential",   "auth",
                                          "pass",     "credentials", "authorization"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const size_t size = strlen(endings[i]);
        if (length >= size && strncasecmp(name + length - size, endings[i], size) == 0)
            return true;
    }
    return false;
}

bool name_is_secret(const char *name) {
    return ends_in_secret_word(name, strlen(name)) || text_mentions(name, "secret") ||
           text_mentions(name, "password") || text_mentions(name, "access_key");
}

bool value_holds_secret(const char *value) {
    static const char token_letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    for (const char *at = value; *at; at++) {
        const bool starts_word = at == value || !isalnum((unsigned char)at[-1]);
        if ((starts_word && text_starts_with(at, "hf_") && strspn(at + 3, token_letters) >= 20) ||
            (starts_word && (text_starts_with(at, "sk-") || text_starts_with(at, "Bearer "))) ||
            (text_starts_with(at, "://") && at[3 + strcspn(at + 3, "@/ ")] == '@') ||
            ((*at == '=' || text_starts_with(at, "\":")) &&
             ends_in_secret_word(value, (size_t)(at - value))))
            return true;
    }
    return false;
}

static void add_in_double_quotes(Text *text, const char *raw) {
    Text word = {0};
    text_add_printable(&word, raw);
    text_add(text, "\"");
    for (const char *at = word.chars; *at; at++) {
        if (*at == '!') // which an interactive shell would expand
            text_add(text, "\"'!'\"");
        else
            text_add(text, strchr("\"\\`$", *at) && !reference_length(at) ? "\\%c" : "%c", *at);
    }
    text_add(text, "\"");
    text_free(&word);
}

// The quotes close and open again within " ;", which would begin a comment in a scenario file.
void add_word_with_variables(Text *text, const char *lead, const char *raw) {
    text_add(text, "%s", lead);
    do {
        const char *comment = strstr(raw, " ;");
        char *part = text_format("%.*s", comment ? (int)(comment + 1 - raw) : -1, raw);
        if (variable_left_in(part))
            add_in_double_quotes(text, part);
        else
            text_add_shell_word(text, "", part);
        raw += strlen(part);
        free(part);
    } while (*raw);
}
