// The reference as GitHub's Markdown.
#include "base/memory.h"
#include "tools/manual/manual.h"

#include <stdbool.h>
#include <string.h>

static void write_text(const char *text, bool is_in_table, FILE *stream) {
    for (bool is_code = false; text && *text; text++) {
        is_code ^= *text == '`';
        if ((*text == '|' && is_in_table) || (!is_code && strchr("\\*<~", *text)))
            putc('\\', stream);
        putc(*text, stream);
    }
}

// Each of the choices in "a|b" is code of its own, so that a long list can wrap.
static void write_choices(const char *choices, FILE *stream) {
    for (const char *at = choices; at && *at;) {
        const size_t length = strcspn(at, "|");
        fprintf(stream, "%s`%.*s`", at == choices ? "" : ", ", (int)length, at);
        at += length + (at[length] == '|');
    }
}

static void write_opening(FILE *stream) {
    fputs("# Reference\n\n"
          "`make docs` writes this page from the program's own tables; edit those, not this.\n"
          "`man fleetwatt` holds the same. `fleetwatt list` names the built-in cards, models, "
          "engines and scenarios.\n",
          stream);
}

static void write_section(const char *title, FILE *stream) {
    fprintf(stream, "\n## %s\n", title);
}

static void write_subsection(const char *title, FILE *stream) {
    fprintf(stream, "\n### `%s`\n", title);
}

static void write_paragraph(const char *text, FILE *stream) {
    putc('\n', stream);
    write_text(text, false, stream);
    putc('\n', stream);
}

static void write_code(const char *lines, FILE *stream) {
    fputs("\n```sh manual\n", stream);
    for (const char *at = lines; *at;) {
        at += strspn(at, " ");
        const size_t length = strcspn(at, "\n");
        fprintf(stream, "%.*s\n", (int)length, at);
        at += length + (at[length] == '\n');
    }
    fputs("```\n", stream);
}

static void write_row(const ManualRow *headings, const ManualRow *row, bool has_code,
                      FILE *stream) {
    const struct {
        const char *heading, *text;
        bool is_code;
    } cells[] = {{headings->name, row->name, has_code},
                 {headings->value, row->value, has_code},
                 {headings->help, row->help, false},
                 {headings->note, row->note, false},
                 {headings->range, row->range, false}};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        if (!cells[i].heading)
            continue;
        fputs("| ", stream);
        if (cells[i].is_code)
            write_choices(cells[i].text, stream);
        else
            write_text(cells[i].text, true, stream);
        putc(' ', stream);
    }
    fputs("|\n", stream);
}

static void write_table(const ManualRow *headings, FILE *stream) {
    putc('\n', stream);
    write_row(headings, headings, false, stream);
    write_row(headings, &(ManualRow){"---", "---", "---", "---", "---"}, false, stream);
}

static void write_entry(const ManualRow *headings, const ManualRow *entry, FILE *stream) {
    write_row(headings, entry, true, stream);
}

const Markup markdown_markup = {.open = write_opening,
                                .section = write_section,
                                .subsection = write_subsection,
                                .paragraph = write_paragraph,
                                .code = write_code,
                                .table = write_table,
                                .entry = write_entry};
