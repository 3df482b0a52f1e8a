#include "report/text.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/charts/text_chart.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMN_GAP = 2, NARROWEST_WRAPPED_COLUMN = 28 };

// Row 0 is the header.
static char *shown_at(const Table *table, size_t row, size_t column) {
    char buffer[48];
    return text_printable(row ? cell_shown(table_cell(table, row - 1, column), buffer)
                              : table->columns[column]);
}

typedef struct {
    size_t width;
    bool is_numeric;
} ColumnLayout;

static ColumnLayout *lay_out(const Table *table) {
    ColumnLayout *columns = NEW(ColumnLayout, table->column_count);
    for (size_t column = 0; column < table->column_count; column++) {
        columns[column].is_numeric = table_column_is_numeric(table, column);
        for (size_t row = 0; row <= table_row_count(table); row++) {
            char *shown = shown_at(table, row, column);
            columns[column].width = GREATER(columns[column].width, text_width(shown));
            free(shown);
        }
    }
    return columns;
}

// A last column of prose wraps; where there is no room for that, it goes under its row.
static void write_prose(const char *prose, size_t at, size_t gap, size_t width, FILE *stream) {
    const bool has_room =
        !strchr(prose, ' ') || at + LESSER(text_width(prose), NARROWEST_WRAPPED_COLUMN) <= width;
    if (prose[0])
        fprintf(stream, "%s%*s", has_room ? "" : "\n", has_room ? (int)gap : 4, "");
    text_write_wrapped(prose, has_room ? at : 4, width, stream);
}

static void write_row(const Table *table, size_t row, const ColumnLayout *columns, size_t width,
                      FILE *stream) {
    size_t at = 0, gap = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        char *shown = shown_at(table, row, column);
        const bool is_last = column + 1 == table->column_count,
                   is_numeric = columns[column].is_numeric;
        const size_t padding = columns[column].width - text_width(shown);
        if (is_last && !is_numeric)
            write_prose(shown, at, gap, width, stream);
        else
            fprintf(stream, "%*s%s%s", (int)(gap + (is_numeric ? padding : 0)), "", shown,
                    is_last ? "\n" : "");
        gap = COLUMN_GAP + (is_numeric ? 0 : padding);
        at += columns[column].width + COLUMN_GAP;
        free(shown);
    }
}

static void write_heading(const char *text, const Terminal *terminal, FILE *stream) {
    if (!text || !text[0])
        return;
    terminal_set_ink(terminal, INK_STRONG, stream);
    text_write_wrapped(text, 0, terminal->width, stream);
    terminal_set_ink(terminal, INK_PLAIN, stream);
}

static void write_table(const Table *table, const Terminal *terminal, FILE *stream) {
    ColumnLayout *columns = lay_out(table);
    for (size_t row = 0; row <= table_row_count(table); row++) {
        if (row <= 1)
            terminal_set_ink(terminal, row ? INK_PLAIN : INK_STRONG, stream);
        write_row(table, row, columns, terminal->width, stream);
    }
    terminal_set_ink(terminal, INK_PLAIN, stream);
    free(columns);
}

static void write_code(const char *code, FILE *stream) {
    char *lines = memory_copy_text(code), *rest = lines;
    for (const char *line = NULL; rest && rest[0] && (line = strsep(&rest, "\n"));) {
        char *shown = text_printable(line);
        fprintf(stream, "%s%s\n", shown[0] ? "  " : "", shown);
        free(shown);
    }
    free(lines);
}

static void write_block(const Block *block, const Terminal *terminal, FILE *stream) {
    if (block->kind == BLOCK_PARAGRAPH) {
        const int indent = block->role == ROLE_DEFINITION || block->role == ROLE_SOLUTION ? 4 : 0;
        fprintf(stream, "%*s", indent, "");
        text_write_wrapped(block->text, (size_t)indent, terminal->width, stream);
    } else if (block->kind == BLOCK_CODE) {
        write_code(block->text, stream);
    } else {
        write_heading(block->text, terminal, stream);
        if (block->kind == BLOCK_TABLE)
            write_table(&block->table, terminal, stream);
        else if (chart_is_empty(&block->chart))
            fputs("(nothing to draw)\n", stream);
        else if (chart_has_bars(&block->chart))
            text_write_bars(&block->chart, terminal, stream);
        else
            text_write_plot(&block->chart, terminal, stream);
    }
}

void text_write_document(const Document *document, const Terminal *terminal, FILE *stream) {
    write_heading(document->title, terminal, stream);
    if (document->answer)
        text_write_wrapped(document->answer, 0, terminal->width, stream);
    const Block *last = NULL;
    for (size_t i = 0; i < document->block_count; i++) {
        const Block *block = document->blocks[i];
        if (block->is_page_only)
            continue;
        const bool continues_prose = last && last->kind == BLOCK_PARAGRAPH &&
                                     block->kind == BLOCK_PARAGRAPH && !block->stands_apart;
        if ((last || document->title || document->answer) && !continues_prose)
            putc('\n', stream);
        write_block(block, terminal, stream);
        last = block;
    }
    for (size_t i = 0; i < document->remarks.count; i++) {
        fputs(i ? "! " : "\n! ", stream);
        text_write_wrapped(document->remarks.items[i], 2, terminal->width, stream);
    }
}
