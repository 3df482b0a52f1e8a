// What a command has to say, in a form that report/ writes as text, JSON, CSV, Markdown or HTML.
// It holds users' text as it is; each writer escapes it.
#pragma once

#include "report/document/chart.h"
#include "report/document/table.h"

#include <jansson.h>

typedef enum {
    BLOCK_PARAGRAPH,
    BLOCK_CODE, // lines to copy: never wrapped
    BLOCK_TABLE,
    BLOCK_CHART,
} BlockKind;

typedef struct {
    BlockKind kind;
    char *text;        // a paragraph or code; the title of a table or a chart, which may be empty
    bool is_page_only; // too much for a terminal
    bool stands_apart; // a terminal leaves a line between this paragraph and the one before
    Table table;
    Chart chart;
} Block;

// Starts zeroed.
typedef struct {
    char *title;
    char *answer; // the result in a sentence
    Block **blocks;
    size_t block_count;
    Notes remarks;  // on the result: part of the report
    Notes warnings; // on the input: for stderr
    Table audit;    // pairs of a fact's name and its value, to end a page
    json_t *json;   // for --format json: start with json_new_report; `warnings` is added
    Table csv;      // for --format csv
} Document;

PRINTF_LIKE(2) void document_set_title(Document *document, const char *format, ...);
PRINTF_LIKE(2) void document_set_answer(Document *document, const char *format, ...);
// Blocks stay where they are until the document is freed.
PRINTF_LIKE(3) Block *document_add(Document *document, BlockKind kind, const char *format, ...);
Block *document_add_chart(Document *document, ChartKind kind, const char *title,
                          const char *x_label, const char *y_label);
PRINTF_LIKE(3)
void document_add_fact(Document *document, const char *name, const char *format, ...);
void document_free(Document *document);
