#include "traces/inspect/writer.h"

#include "base/csv_writer.h"
#include "traces/read/prefixes.h"

#include <inttypes.h>
#include <jansson.h>

typedef enum { CELL_NUMBER, CELL_ID, CELL_TEXT } CellKind;

typedef struct Sink {
    void (*put)(struct Sink *sink, const char *column, const char *value, CellKind kind);
    CsvWriter out;
    Text value;
} Sink;

static void put_csv_name(Sink *sink, const char *column, const char *value, CellKind kind) {
    (void)value, (void)kind;
    csv_put_text(&sink->out, column);
}

static void put_csv_cell(Sink *sink, const char *column, const char *value, CellKind kind) {
    (void)column;
    (kind == CELL_TEXT ? csv_put_text : csv_put_digits)(&sink->out, value);
}

static void put_json_member(Sink *sink, const char *column, const char *value, CellKind kind) {
    FILE *stream = sink->out.stream;
    if (!*value && kind != CELL_ID)
        return;
    fprintf(stream, "%s\"%s\": %s", sink->out.mid_row ? ", " : "{", column,
            kind == CELL_NUMBER ? value : "");
    sink->out.mid_row = true;
    if (kind == CELL_NUMBER)
        return;
    Text printable = {0};
    text_add_printable(&printable, value);
    json_t *string = json_string(text_chars(&printable));
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
    text_free(&printable);
}

// Puts out the value that has been built, and empties it.
static void flush(Sink *sink, const char *column, CellKind kind) {
    sink->put(sink, column, text_chars(&sink->value), kind);
    text_clear(&sink->value);
}

static void put_count(Sink *sink, const char *column, int32_t count) {
    text_add(&sink->value, "%d", count);
    flush(sink, column, CELL_NUMBER);
}

static void add_seconds(Text *text, Ticks ticks) {
    text_add(text, "%" PRId64 ".%011" PRId64, ticks / TICKS_PER_S, ticks % TICKS_PER_S);
    while (text->chars[text->length - 1] == '0')
        text->length--;
    text->length -= text->chars[text->length - 1] == '.';
    text->chars[text->length] = '\0';
}

static void put_links(Sink *sink, const WalkSummary *used, const TraceRow *row) {
    if (row->session)
        text_add(&sink->value, "%016" PRIx64, row->session);
    if (used->has_sessions)
        flush(sink, "session", CELL_ID);
    if (row->follows)
        add_seconds(&sink->value, row->think);
    if (used->has_waits)
        flush(sink, "think_s", CELL_NUMBER);
    if (used->has_forks)
        put_count(sink, "forks", row->forks);
    prefix_format_spans(row->prefix, &sink->value);
    if (used->has_prefixes)
        flush(sink, "prefix_spans", CELL_ID);
}

static void put_row(Sink *sink, const WalkSummary *used, const WalkStep *step) {
    add_seconds(&sink->value, step->arrival);
    flush(sink, "arrival_s", CELL_NUMBER);
    put_count(sink, "input_tokens", step->row.input_tokens);
    put_count(sink, "output_tokens", step->row.output_tokens);
    if (used->has_tenants)
        sink->put(sink, "tenant", step->tenant, CELL_TEXT);
    if (used->has_priorities)
        sink->put(sink, "priority", priority_names[step->priority], CELL_TEXT);
    if (used->has_cached_tokens)
        put_count(sink, "cached_tokens", step->row.cached_tokens);
    put_links(sink, used, &step->row);
}

bool trace_write_csv(Walk *walk, FILE *stream, Error *error) {
    Sink sink = {put_csv_name, .out.stream = stream};
    WalkStep step = {.tenant = ""};
    ReadStatus status = READ_OK;
    do {
        put_row(&sink, walk_summary(walk), &step);
        csv_end_row(&sink.out);
        sink.put = put_csv_cell;
    } while (!ferror(stream) && (status = walk_next(walk, &step, error)) == READ_OK);
    text_free(&sink.value);
    return status != READ_FAILED;
}

bool trace_write_json(Walk *walk, FILE *stream, Error *error) {
    Sink sink = {put_json_member, .out.stream = stream};
    WalkStep step;
    ReadStatus status = READ_OK;
    putc('[', stream);
    for (const char *comma = "";
         !ferror(stream) && (status = walk_next(walk, &step, error)) == READ_OK; comma = ",") {
        fprintf(stream, "%s\n    ", comma);
        sink.out.mid_row = false;
        put_row(&sink, walk_summary(walk), &step);
        putc('}', stream);
    }
    fputs("\n  ]", stream);
    text_free(&sink.value);
    return status != READ_FAILED;
}
