#include "base/input/csv_row.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT_CELL_BYTES = INPUT_SLACK_BYTES, PARSER_BLOCK_BYTES = 16 << 10 };

static void start_parser(CsvRow *row, char separator) {
    csv_init(&row->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&row->parser, (unsigned char)separator);
    csv_set_blk_size(&row->parser, PARSER_BLOCK_BYTES);
}

void csv_row_init(CsvRow *row, char separator) {
    *row = (CsvRow){0};
    start_parser(row, separator);
}

void csv_row_free(CsvRow *row) {
    csv_free(&row->parser);
    free(row->chars);
    free(row->starts);
}

OUT_OF_LINE static void make_room(CsvRow *row, size_t length) {
    if (row->count + 1 >= row->most_count) {
        row->most_count = 2 * row->most_count + 16;
        row->starts = memory_resize(row->starts, row->most_count, sizeof *row->starts);
    }
    if (row->length + length + SHORT_CELL_BYTES >= row->capacity) {
        const size_t old = row->capacity;
        row->capacity = 2 * (row->length + length) + 256;
        row->chars = memory_resize(row->chars, row->capacity, 1);
        memset(row->chars + old, 0, row->capacity - old);
    }
}

// libcsv trims only outside quotes.
OUT_OF_LINE static size_t copy_trimmed(char *to, const char *from, size_t length) {
    for (; length && from[0] == ' '; length--)
        from++;
    while (length && from[length - 1] == ' ')
        length--;
    memcpy(to, from, length);
    return length;
}

static void take_cell(void *cell, size_t length, void *context) {
    CsvRow *row = context;
    const char *chars = cell;
    if (row->count > MOST_CSV_COLUMNS)
        return;
    if (row->count + 1 >= row->most_count ||
        row->length + length + SHORT_CELL_BYTES >= row->capacity)
        make_room(row, length);
    char *to = row->chars + row->length;
    if (length && length <= SHORT_CELL_BYTES && chars[0] != ' ' && chars[length - 1] != ' ')
        memcpy(to, chars, SHORT_CELL_BYTES); // a fixed size needs no call and no branch
    else
        length = copy_trimmed(to, chars, length);
    row->starts[row->count++] = (uint32_t)row->length;
    row->length += length + 1;
    row->starts[row->count] = (uint32_t)row->length;
    to[length] = '\0';
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((CsvRow *)context)->complete = true;
}

static void clear(CsvRow *row) {
    row->length = row->count = 0;
    row->complete = row->lacks_end = false;
}

// libcsv takes over thirty instructions a byte, an eighth of a whole replay. A line that is not
// blank, and has no quotes or tabs, has nothing in it to parse but its separators.
static bool split_plain(CsvRow *row, Slice line) {
    if ((unsigned char)*line.chars <= ' ' || strpbrk(line.chars, "\"\t"))
        return false;
    const int separator = csv_get_delim(&row->parser);
    char *cell = line.chars;
    for (char *end = NULL; (end = strchr(cell, separator)); cell = end + 1)
        take_cell(cell, (size_t)(end - cell), row);
    take_cell(cell, strlen(cell), row);
    return row->complete = true;
}

static bool feed(CsvRow *row, Slice line) {
    line.chars[line.length] = '\n';
    const size_t used =
        csv_parse(&row->parser, line.chars, line.length + 1, take_cell, end_row, row);
    line.chars[line.length] = '\0';
    return used == line.length + 1;
}

bool csv_row_split(CsvRow *row, char separator, Slice line) {
    csv_free(&row->parser);
    start_parser(row, separator);
    clear(row);
    return feed(row, line) && row->complete;
}

static ReadStatus fail_in_row(const CsvRow *row, const Input *input, const char *fault,
                              Error *error) {
    error_set(error, "%s:%" PRId64 ": %s", input_name(input), row->line_number, fault);
    return READ_FAILED;
}

ReadStatus csv_row_read(CsvRow *row, Input *input, Error *error) {
    clear(row);
    row->line_number = input_line_number(input) + 1;
    for (size_t bytes = 0; !row->complete;) {
        Slice line;
        const ReadStatus status = input_line(input, &line, error);
        if (status == READ_FAILED || (status == READ_END && !bytes))
            return status;
        row->lacks_end = status == READ_END;
        if (row->lacks_end || bytes > LONGEST_LINE_BYTES)
            return fail_in_row(row, input, "a quote is never closed; is the file cut short?",
                               error);
        if ((bytes || !split_plain(row, line)) && !feed(row, line))
            return fail_in_row(row, input, "a stray quote; quote the cell and double it", error);
        bytes += line.length + 1;
    }
    if (row->count > MOST_CSV_COLUMNS)
        return fail_in_row(row, input, "more than 100,000 columns; check the path", error);
    return READ_OK;
}

size_t csv_row_width(const CsvRow *row) {
    size_t width = row->count;
    while (width && !*csv_row_cell(row, width - 1))
        width--;
    return width;
}
