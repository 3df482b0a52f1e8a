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
    BLOCK_EXPLORER, // only a page shows it
} BlockKind;

// What a paragraph or a table is for, where a page sets it apart.
typedef enum {
    ROLE_PLAIN,
    ROLE_ASIDE,      // small print
    ROLE_DEFINITION, // "term: meaning"
    ROLE_EXERCISE,
    ROLE_SOLUTION, // folded away until it is asked for
    ROLE_READOUT,  // a table, of which an explorer's cursor shows one row
} BlockRole;

typedef enum {
    CONTROL_SWITCH,
    CONTROL_SLIDER,
    CONTROL_MENU,
    CONTROL_GUESS, // opens the page, and veils the rest until it is answered
    // Picks no view, but a row of the view's readout and the points at that row's first number.
    CONTROL_CURSOR,
} ControlKind;

typedef struct {
    ControlKind kind;
    char *label;
    Notes options;
    size_t start; // the option that is chosen at first; past the last for none
} Control;

typedef struct Document Document;

// Controls, and the blocks to show for each setting of them. In `views`, the last control's options
// change fastest.
typedef struct {
    Control *controls;
    size_t control_count;
    Document **views;
    size_t view_count;
} Explorer;

typedef struct {
    BlockKind kind;
    char *text;        // a paragraph or code; the title of a table or a chart, which may be empty
    bool is_page_only; // too much for a terminal
    bool stands_apart; // a terminal leaves a line between this paragraph and the one before
    BlockRole role;
    char *link; // or NULL: the file that a paragraph leads to, on a page
    Table table;
    Chart chart;
    Explorer explorer;
} Block;

// Starts zeroed.
struct Document {
    char *title;
    char *answer; // the result in a sentence
    Block **blocks;
    size_t block_count;
    Notes remarks;         // on the result: part of the report
    bool has_late_remarks; // a page shows them after the blocks, as a terminal does
    Notes warnings;        // on the input: for stderr
    Table audit;           // pairs of a fact's name and its value, to end a page
    json_t *json;          // for --format json: start with json_new_report; `warnings` is added
    Table csv;             // for --format csv
};

PRINTF_LIKE(2) void document_set_title(Document *document, const char *format, ...);
PRINTF_LIKE(2) void document_set_answer(Document *document, const char *format, ...);
// Blocks stay where they are until the document is freed.
PRINTF_LIKE(3) Block *document_add(Document *document, BlockKind kind, const char *format, ...);
Block *document_add_chart(Document *document, ChartKind kind, const char *title,
                          const char *x_label, const char *y_label);
PRINTF_LIKE(3)
void document_add_fact(Document *document, const char *name, const char *format, ...);
// It lasts until the next is added.
Control *explorer_add_control(Explorer *explorer, ControlKind kind, const char *label);
Document *explorer_add_view(Explorer *explorer);
void document_free(Document *document);
