#include "report/terminal.h"

#include "base/memory.h"
#include "base/text.h"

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

void text_write_wrapped(const char *text, size_t indent, size_t width, FILE *stream) {
    char *words = text_printable(text), *rest = NULL;
    size_t column = indent;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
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
