#include "studies/calibration/tables/row_filter.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

bool row_filter_parse(const char *text, RowFilter *filter, Error *error) {
    const size_t length = strcspn(text, "!=");
    *filter = (RowFilter){.is_negated = text[length] == '!'};
    if (!length || text[length + filter->is_negated] != '=')
        return FAIL(error, "cannot read '%s'; write COLUMN=A,B or COLUMN!=A,B", text);
    filter->column = text_format("%.*s", (int)length, text);
    filter->values = memory_copy_text(text + length + filter->is_negated + 1);
    return true;
}

bool row_filter_keeps(RowFilter *filter, const CsvReader *reader) {
    const int column = csv_column(reader, filter->column);
    if (column == NO_COLUMN)
        return true;
    filter->was_applied = true;
    const char *cell = csv_cell(reader, column);
    bool matches = text_same_name(filter->values, cell);
    char *values = memory_copy_text(filter->values);
    for (char *rest = values; rest && !matches;)
        matches = text_same_name(text_trim(strsep(&rest, ",")), cell);
    free(values);
    filter->has_matched |= matches;
    return matches != filter->is_negated;
}

void row_filter_free(RowFilter *filter) {
    free(filter->column);
    free(filter->values);
}
