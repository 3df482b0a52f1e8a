#include "report/data.h"

#include "base/csv_writer.h"
#include "report/document/json.h"

#include <math.h>

void json_write_document(const Document *document, FILE *stream) {
    json_t *report = document->json ? json_copy(document->json) : json_new_report();
    Notes all = {0};
    notes_add_all(&all, &document->warnings);
    notes_add_all(&all, &document->remarks);
    json_put(report, "warnings", json_from_notes(&all));
    json_dumpf(report, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putc('\n', stream);
    notes_free(&all);
    json_decref(report);
}

void csv_write_table(const Table *table, FILE *stream) {
    CsvWriter writer = {.stream = stream};
    for (size_t column = 0; column < table->column_count; column++)
        csv_put_text(&writer, table->columns[column]);
    csv_end_row(&writer);
    for (size_t i = 0; table->column_count && i < table->cell_count; i++) {
        const Cell *cell = &table->cells[i];
        if (cell->text && isnan(cell->number))
            csv_put_text(&writer, cell->text);
        else
            csv_put_number(&writer, cell->number);
        if ((i + 1) % table->column_count == 0)
            csv_end_row(&writer);
    }
}
