#include "report/terminal.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

enum { PLAIN_WIDTH = 80, WIDEST = 120 };

const InkLook ink_looks[INK_COUNT] = {
    [INK_FAINT] = {NO_COLOUR, WEIGHT_DIM},
    [INK_BACKDROP] = {NO_COLOUR, WEIGHT_DIM},
    [INK_STRONG] = {NO_COLOUR, WEIGHT_BOLD},
    [INK_BANNER] = {CYAN, WEIGHT_REVERSE},
    [INK_SELECTED] = {YELLOW, WEIGHT_REVERSE},
    [INK_HEADING] = {CYAN, WEIGHT_BOLD},
    [INK_LINE] = {CYAN, WEIGHT_NORMAL},
    [INK_NOW] = {YELLOW, WEIGHT_BOLD},
    [INK_GOOD] = {GREEN, WEIGHT_NORMAL},
    [INK_WARNING] = {YELLOW, WEIGHT_NORMAL},
    [INK_BAD] = {RED, WEIGHT_BOLD},
    [INK_IDLE] = {BLUE, WEIGHT_NORMAL},
    [INK_PREFILL] = {MAGENTA, WEIGHT_NORMAL},
    [INK_DECODE] = {GREEN, WEIGHT_NORMAL},
    [INK_OVERHEAD] = {NO_COLOUR, WEIGHT_DIM},
};

void terminal_set_ink(const Terminal *terminal, Ink ink, FILE *stream) {
    if (terminal->has_colour)
        fprintf(stream, ink_looks[ink].colour ? "\033[0;%d;3%dm" : "\033[0;%dm",
                (int)ink_looks[ink].weight, (int)ink_looks[ink].colour);
}

static bool locale_is_utf8(void) {
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && value[0])
            return strstr(value, "UTF-8") || strstr(value, "utf8");
    }
    return false;
}

Terminal terminal_of(FILE *stream) {
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col < 40)
        return (Terminal){.width = PLAIN_WIDTH};
    const char *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");
    return (Terminal){.width = LESSER(size.ws_col, WIDEST),
                      .has_colour =
                          !(no_colour && no_colour[0]) && kind && !text_equal(kind, "dumb"),
                      .has_unicode = locale_is_utf8()};
}

char *text_printable(const char *raw) {
    Text text = {0};
    text_add_printable(&text, raw ? raw : "");
    return text_take(&text);
}

bool text_joins_unit(const char *text, const char *at) {
    static const char *const units[] = {"W", "kW", "MW",  "J", "kJ",  "MJ", "kWh",
                                        "s", "ms", "min", "h", "MHz", "GB"};
    if (at == text || *at != ' ' || !isdigit((unsigned char)at[-1]))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_starts_with(at + 1, units[i]) && strchr(" ,.:;?)", at[1 + strlen(units[i])]))
            return true;
    return false;
}

// Cuts off the next word, with its unit if it is a number.
static char *next_word(char **rest) {
    char *word = *rest + strspn(*rest, " "), *end = word + strcspn(word, " ");
    if (text_joins_unit(word, end))
        end += 1 + strcspn(end + 1, " ");
    *rest = end + (*end != '\0');
    *end = '\0';
    return word;
}

void text_write_wrapped(const char *text, size_t indent, size_t width, FILE *stream) {
    char *words = text_printable(text), *rest = words;
    size_t column = indent;
    for (const char *word = next_word(&rest); word[0]; word = next_word(&rest)) {
        if (column > indent && column + 1 + text_width(word) > width) {
            fprintf(stream, "\n%*s", (int)indent, "");
            column = indent;
        }
        fprintf(stream, "%s%s", column > indent ? " " : "", word);
        column += text_width(word) + (column > indent);
    }
    putc('\n', stream);
    free(words);
}
