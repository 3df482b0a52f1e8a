// The reference as a man page.
#include "base/text.h"
#include "tools/manual/manual.h"

#include <ctype.h>
#include <string.h>

static const char version[] =
#include "version.inc"
    ;

// groff reads only ASCII for certain, so the rest goes by its code point. Returns the bytes used.
static size_t write_utf8(const unsigned char *bytes, FILE *stream) {
    const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    unsigned point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        point = point << 6 | (bytes[i] & 0x3fU);
    fprintf(stream, "\\[u%04X]", point);
    return length;
}

// What users type must stay ASCII, where groff would set a typographic form.
static const char *escape_of(char letter) {
    switch (letter) {
    case '\\':
        return "\\e";
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '|':
        return "|\\:";
    default:
        return NULL;
    }
}

static void write_text(const char *text, FILE *stream) {
    for (bool is_code = false; *text;) {
        if ((unsigned char)*text >= 0x80) {
            text += write_utf8((const unsigned char *)text, stream);
            continue;
        }
        const char letter = *text++;
        is_code ^= letter == '`';
        if (letter == '`')
            fputs(is_code ? "\\fB" : "\\fR", stream);
        else if (escape_of(letter))
            fputs(escape_of(letter), stream);
        else
            putc(letter, stream);
    }
}

static void write_between(const char *before, const char *text, const char *after, FILE *stream) {
    fputs(before, stream);
    write_text(text, stream);
    fputs(after, stream);
}

static void write_opening(FILE *stream) {
    fprintf(stream, ".TH FLEETWATT 1 \"\" \"fleetwatt %s\" \"User Commands\"\n.nh\n.ad l\n",
            version);
    fputs(".SH NAME\nfleetwatt \\- simulate the energy and latency of LLM inference fleets\n"
          ".SH SYNOPSIS\n.B fleetwatt\n.I COMMAND\n.RI [ SCENARIO ]\n.RI [ flags ]\n"
          ".SH DESCRIPTION\n"
          "fleetwatt plays a trace of requests, or generated ones, through a simulated fleet of "
          "GPUs, and reports its energy, power and latency.\n"
          "Start with \\fBfleetwatt run chat\\fR.\n"
          "The guides are installed in \\fIshare/doc/fleetwatt\\fR.\n",
          stream);
}

static void write_section(const char *title, FILE *stream) {
    fputs(".SH ", stream);
    while (*title)
        putc(toupper((unsigned char)*title++), stream);
    putc('\n', stream);
}

static void write_subsection(const char *title, FILE *stream) {
    write_between(".SS ", title, "\n", stream);
}

static void write_paragraph(const char *text, FILE *stream) {
    write_between(".PP\n\\&", text, "\n", stream);
}

// A line each, but filled, so that a long one wraps in a narrow terminal.
static void write_code(const char *lines, FILE *stream) {
    fputs(".PP\n.RS 2\n", stream);
    for (const char *at = lines; *at;) {
        at += strspn(at, " ");
        Text line = {0};
        text_add_bytes(&line, at, strcspn(at, "\n"));
        write_between("\\&", text_chars(&line), "\n.br\n", stream);
        at += line.length + (at[line.length] == '\n');
        text_free(&line);
    }
    fputs(".RE\n", stream);
}

// Entries are tagged paragraphs, which carry their own headings.
static void write_table(const ManualRow *headings, FILE *stream) {
    (void)headings, (void)stream;
}

static void write_detail(const char *heading, const char *text, FILE *stream) {
    if (!heading || !text || !text[0])
        return;
    write_between("", heading, ": ", stream);
    write_between("", text, ".\n", stream);
}

static void write_entry(const ManualRow *headings, const ManualRow *entry, FILE *stream) {
    write_between(".TP\n\\fB", entry->name, "\\fR", stream);
    if (entry->value && entry->value[0])
        write_between(" \\fI", entry->value, "\\fR", stream);
    if (entry->help[0])
        write_between("\n\\&", entry->help, ".", stream);
    putc('\n', stream);
    write_detail(headings->note, entry->note, stream);
    write_detail(headings->range, entry->range, stream);
}

const Markup roff_markup = {.open = write_opening,
                            .section = write_section,
                            .subsection = write_subsection,
                            .paragraph = write_paragraph,
                            .code = write_code,
                            .table = write_table,
                            .entry = write_entry};
