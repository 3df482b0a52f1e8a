#include "report/html/page.h"

#include "base/memory.h"
#include "report/document/json.h"
#include "report/html/assets.h"
#include "report/html/controls.h"
#include "report/html/markup.h"
#include "report/html/svg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A longer table scrolls in its own box, so that the charts below it stay in reach.
enum { MOST_ROWS_UNSCROLLED = 30 };

static void write_head(const Document *document, FILE *stream) {
    fputs(
        PAGE_START
        "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" "
        "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
        stream);
    markup_element("title", "", document->title ? document->title : "fleetwatt", stream);
    fprintf(stream, "<style>\n%s%s</style>\n</head>\n", asset("chart.css"), asset("page.css"));
}

static void write_cell(const Cell *cell, bool is_numeric, FILE *stream) {
    char buffer[48];
    fputs(is_numeric ? "<td class=\"number\"" : "<td", stream);
    if (isfinite(cell->number))
        fprintf(stream, " data-value=\"%.9g\"", cell->number);
    putc('>', stream);
    markup_write(cell_shown(cell, buffer), stream);
    fputs("</td>", stream);
}

static void write_table(const Block *block, FILE *stream) {
    const Table *table = &block->table;
    bool *is_numeric = NEW(bool, table->column_count);
    const bool is_long =
        table_row_count(table) > MOST_ROWS_UNSCROLLED && block->role != ROLE_READOUT;
    fprintf(stream, "<div class=\"table%s\"><table>\n<thead><tr>",
            block->role == ROLE_READOUT ? " readout"
            : is_long                   ? " long"
                                        : "");
    for (size_t column = 0; column < table->column_count; column++) {
        is_numeric[column] = table_column_is_numeric(table, column);
        fputs(is_numeric[column] ? "<th class=\"number\">" : "<th>", stream);
        markup_write(table->columns[column], stream);
        fputs("</th>", stream);
    }
    fputs("</tr></thead>\n<tbody>\n", stream);
    for (size_t row = 0; row < table_row_count(table); row++) {
        fputs("<tr>", stream);
        for (size_t column = 0; column < table->column_count; column++)
            write_cell(table_cell(table, row, column), is_numeric[column], stream);
        fputs("</tr>\n", stream);
    }
    fputs("</tbody></table></div>\n", stream);
    if (is_long)
        fprintf(stream, "<p class=\"count\">%s rows</p>\n",
                number_count((double)table_row_count(table)).chars);
    free(is_numeric);
}

static void write_code(const char *code, FILE *stream) {
    char *lines = memory_copy_text(code), *rest = lines;
    fputs("<pre>", stream);
    while (rest && rest[0]) {
        markup_write(strsep(&rest, "\n"), stream);
        putc('\n', stream);
    }
    fputs("</pre>\n", stream);
    free(lines);
}

static void write_figure(const Block *block, FILE *stream) {
    fputs(block->chart.kind == CHART_SCATTER ? "<figure class=\"scatter\">\n" : "<figure>\n",
          stream);
    markup_element("figcaption", "", block->text, stream);
    if (chart_is_empty(&block->chart))
        markup_element("p", "", "Nothing to draw.", stream);
    else if (chart_has_bars(&block->chart))
        svg_write_bars(&block->chart, stream);
    else
        svg_write_plot(&block->chart, stream);
    fputs("</figure>\n", stream);
}

static void write_definition(const char *text, FILE *stream) {
    char *term = memory_copy_text(text), *meaning = term;
    fputs("<p class=\"aside\"><dfn>", stream);
    markup_write(strsep(&meaning, ":"), stream);
    fputs("</dfn>:", stream);
    markup_write(meaning, stream);
    fputs("</p>\n", stream);
    free(term);
}

static void write_paragraph(const Block *block, FILE *stream) {
    if (block->link) {
        fputs("<a class=\"link\" href=\"", stream);
        markup_write(block->link, stream);
        fputs("\">", stream);
        markup_write(block->text, stream);
        fputs("</a>\n", stream);
    } else if (block->role == ROLE_DEFINITION) {
        write_definition(block->text, stream);
    } else if (block->role == ROLE_SOLUTION) {
        fputs("<details><summary>Show the working</summary>", stream);
        markup_element("p", "", block->text, stream);
        fputs("</details>\n", stream);
    } else {
        markup_element("p",
                       block->role == ROLE_ASIDE      ? "class=\"aside\""
                       : block->role == ROLE_EXERCISE ? "class=\"exercise\""
                                                      : "",
                       block->text, stream);
    }
}

static bool is_guess(const Block *block) {
    return block->kind == BLOCK_EXPLORER && block->explorer.controls[0].kind == CONTROL_GUESS;
}

static size_t first_view(const Explorer *explorer) {
    size_t view = 0;
    for (size_t i = 0; i < explorer->control_count; i++)
        if (explorer->controls[i].kind != CONTROL_CURSOR)
            view = view * explorer->controls[i].options.count + explorer->controls[i].start;
    return view;
}

static void write_block(const Block *block, size_t number, FILE *stream);

static void write_explorer(const Block *block, size_t number, FILE *stream) {
    const Explorer *explorer = &block->explorer;
    fprintf(stream, "<section class=\"explorer%s\">\n", is_guess(block) ? " guess" : "");
    markup_element("h2", "", block->text, stream);
    controls_write(explorer, number, stream);
    if (!is_guess(block))
        fputs("<noscript><p class=\"aside\">The controls need JavaScript, so this shows only their "
              "first setting.</p></noscript>\n",
              stream);
    for (size_t i = 0; i < explorer->view_count; i++) {
        const Document *view = explorer->views[i];
        fprintf(stream, "<div class=\"view\"%s>\n", i == first_view(explorer) ? "" : " hidden");
        for (size_t at = 0; at < view->block_count; at++)
            write_block(view->blocks[at], number, stream);
        for (size_t at = 0; at < view->remarks.count; at++)
            markup_element("p", "class=\"aside\"", view->remarks.items[at], stream);
        fputs("</div>\n", stream);
    }
    fputs("</section>\n", stream);
}

// `number` is the block's place in the document.
static void write_block(const Block *block, size_t number, FILE *stream) {
    switch (block->kind) {
    case BLOCK_PARAGRAPH:
        write_paragraph(block, stream);
        break;
    case BLOCK_EXPLORER:
        write_explorer(block, number, stream);
        break;
    case BLOCK_CODE:
        write_code(block->text, stream);
        break;
    case BLOCK_TABLE:
        markup_element("h2", "", block->text, stream);
        write_table(block, stream);
        break;
    case BLOCK_CHART:
        write_figure(block, stream);
        break;
    }
}

static void write_notes(const Notes *notes, FILE *stream) {
    for (size_t i = 0; i < notes->count; i++)
        markup_element("p", "class=\"remark\"", notes->items[i], stream);
}

static void write_audit(const Table *audit, FILE *stream) {
    if (!table_row_count(audit))
        return;
    fputs("<h2>What these figures rest on</h2>\n<dl>\n", stream);
    for (size_t row = 0; row < table_row_count(audit); row++) {
        markup_element("dt", "", table_cell(audit, row, 0)->text, stream);
        fputs("<dd>", stream);
        markup_write(table_cell(audit, row, 1)->text, stream);
        fputs("</dd>\n", stream);
    }
    fputs("</dl>\n", stream);
}

void html_write_document(const Document *document, FILE *stream) {
    write_head(document, stream);
    fputs("<body>\n<main>\n", stream);
    svg_write_shapes(stream);
    markup_element("h1", "", document->title, stream);
    for (size_t i = 0; i < document->block_count; i++)
        if (is_guess(document->blocks[i]))
            write_block(document->blocks[i], i, stream);
    markup_element("p", "class=\"answer\"", document->answer, stream);
    if (!document->has_late_remarks)
        write_notes(&document->remarks, stream);
    for (size_t i = 0; i < document->block_count; i++)
        if (!is_guess(document->blocks[i]))
            write_block(document->blocks[i], i, stream);
    if (document->has_late_remarks)
        write_notes(&document->remarks, stream);
    write_notes(&document->warnings, stream);
    write_audit(&document->audit, stream);
    fprintf(stream, "<footer>Made by fleetwatt %s</footer>\n</main>\n", program_version().chars);
    fprintf(stream, "<script>\n%s%s</script>\n</body>\n</html>\n", asset("charts.js"),
            asset("controls.js"));
}
