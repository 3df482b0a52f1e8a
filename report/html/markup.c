#include "report/html/markup.h"

#include "report/terminal.h"

#include <stdlib.h>
#include <string.h>

static void write_escaped(const char *raw, bool is_prose, FILE *stream) {
    static const char special[] = "<>&\"'";
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"};
    char *text = text_printable(raw);
    for (const char *at = text; *at; at++) {
        const char *found = strchr(special, *at);
        if (found)
            fputs(entities[found - special], stream);
        else if (is_prose && text_joins_unit(text, at))
            fputs("&nbsp;", stream);
        else
            putc(*at, stream);
    }
    free(text);
}

void markup_write(const char *raw, FILE *stream) {
    write_escaped(raw, false, stream);
}

void markup_element(const char *tag, const char *attributes, const char *raw, FILE *stream) {
    if (!raw || !raw[0])
        return;
    fprintf(stream, "<%s%s%s>", tag, attributes[0] ? " " : "", attributes);
    write_escaped(raw, !strcmp(tag, "p"), stream);
    fprintf(stream, "</%s>\n", tag);
}
