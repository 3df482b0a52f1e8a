// Gives the rows of one document after another.
#include "traces/read/documents/document.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

static bool read_document(TraceDocument *document, Error *error) {
    static void (*const readers[])(TraceDocument *) = {
        [TRACE_VLLM_BENCH] = read_vllm_bench,
        [TRACE_GUIDELLM] = read_guidellm,
        [TRACE_WEKA] = read_weka,
        [TRACE_LLMSERVINGSIM_AGENTS] = read_llmservingsim_agent,
    };
    JsonScanner *scanner = &document->scanner;
    document->count = document->given = 0;
    json_scan_limit(scanner, LARGEST_DOCUMENT_BYTES);
    readers[document->base.facts.format](document);
    document->documents++;
    return !scanner->failed || FAIL(error, "%s", scanner->error.message);
}

static ReadStatus next(FileReader *reader, FileRow *row, Error *error) {
    TraceDocument *document = (TraceDocument *)reader;
    while (document->given == document->count) {
        if (!json_scan_peek(&document->scanner) && !document->scanner.failed)
            return READ_END;
        if (!read_document(document, error))
            return READ_FAILED;
    }
    *row = document->rows[document->given++];
    return READ_OK;
}

static void locate(const FileReader *reader, Error *error) {
    const TraceDocument *document = (const TraceDocument *)reader;
    error_prefix(error, "%s: request %zu", input_name(document->scanner.input), document->given);
}

static void add_notes(const FileReader *reader, Notes *notes) {
    const TraceDocument *document = (const TraceDocument *)reader;
    if (document->benchmarks > 1)
        notes_add(notes,
                  "%s: its %" PRId64 " benchmarks are replayed as they ran, one after another; "
                  "window picks one",
                  input_name(document->scanner.input), document->benchmarks);
    if (document->served > document->listed)
        notes_add(notes,
                  "%s: it lists only %s of the %s requests that were served, so the load is "
                  "lighter than the benchmark's; run GuideLLM again without sampling them",
                  input_name(document->scanner.input), number_count((double)document->listed).chars,
                  number_count((double)document->served).chars);
    const TraceFormatId format = reader->facts.format;
    const char *const unused[] = {"trace_columns", "trace_turn_input",
                                  format == TRACE_WEKA ? NULL : "trace_block_tokens", NULL};
    for (const char *const *name = unused; *name; name++)
        if (field_is_set(fields_find(workload_fields, *name), document->workload))
            notes_add(notes, "%s has no effect on a %s trace", *name, trace_format_names[format]);
}

static void close_document(FileReader *reader) {
    TraceDocument *document = (TraceDocument *)reader;
    for (size_t i = document->given; i < document->count; i++)
        free(document->rows[i].row.prefix);
    free(document->rows);
    text_free(&document->value);
    input_close(document->scanner.input);
    json_scan_free(&document->scanner);
    free(document);
}

FileReader *document_reader_open(Input *input, TraceFormatId format, const Workload *workload,
                                 Error *error) {
    TraceDocument *document = NEW(TraceDocument, 1);
    document->base =
        (FileReader){next,
                     locate,
                     add_notes,
                     close_document,
                     {.format = format,
                      .has_times = true,
                      .has_waits = format == TRACE_WEKA || format == TRACE_LLMSERVINGSIM_AGENTS}};
    document->workload = workload;
    json_scan_start(&document->scanner, input);
    if (*workload->trace_tenant)
        error_set(error, "%s: a %s trace has no tenants; leave trace_tenant unset",
                  input_name(input), trace_format_names[format]);
    else if (read_document(document, error))
        return &document->base;
    close_document(&document->base);
    return NULL;
}
