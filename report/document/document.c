#include "report/document/document.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

void document_set_title(Document *document, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    free(document->title);
    document->title = text_take(&text);
}

void document_set_answer(Document *document, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    free(document->answer);
    document->answer = text_take(&text);
}

Block *document_add(Document *document, BlockKind kind, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    Block *block = NEW(Block, 1);
    *block =
        (Block){.kind = kind, .text = text_take(&text), .is_page_only = kind == BLOCK_EXPLORER};
    return *APPEND(document->blocks, document->block_count) = block;
}

Block *document_add_chart(Document *document, ChartKind kind, const char *title,
                          const char *x_label, const char *y_label) {
    Block *block = document_add(document, BLOCK_CHART, "%s", title);
    block->chart.kind = kind;
    snprintf(block->chart.x.label, sizeof block->chart.x.label, "%s", x_label);
    snprintf(block->chart.y.label, sizeof block->chart.y.label, "%s", y_label);
    return block;
}

void document_add_fact(Document *document, const char *name, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    if (!document->audit.column_count)
        table_add_columns(&document->audit, "Fact", "Value", NULL);
    table_add_text(&document->audit, "%s", name);
    table_add_text(&document->audit, "%s", text_chars(&text));
    text_free(&text);
}

Control *explorer_add_control(Explorer *explorer, ControlKind kind, const char *label) {
    Control *control = APPEND(explorer->controls, explorer->control_count);
    *control = (Control){.kind = kind, .label = memory_copy_text(label)};
    return control;
}

Document *explorer_add_view(Explorer *explorer) {
    return *APPEND(explorer->views, explorer->view_count) = NEW(Document, 1);
}

static void explorer_free(Explorer *explorer) {
    for (size_t i = 0; i < explorer->control_count; i++) {
        free(explorer->controls[i].label);
        notes_free(&explorer->controls[i].options);
    }
    for (size_t i = 0; i < explorer->view_count; i++) {
        document_free(explorer->views[i]);
        free(explorer->views[i]);
    }
    free(explorer->controls);
    free(explorer->views);
}

void document_free(Document *document) {
    for (size_t i = 0; i < document->block_count; i++) {
        Block *block = document->blocks[i];
        table_free(&block->table);
        chart_free(&block->chart);
        explorer_free(&block->explorer);
        free(block->link);
        free(block->text);
        free(block);
    }
    free(document->blocks);
    free(document->title);
    free(document->answer);
    notes_free(&document->remarks);
    notes_free(&document->warnings);
    table_free(&document->audit);
    table_free(&document->csv);
    json_decref(document->json);
    *document = (Document){0};
}
